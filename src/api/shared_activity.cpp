#include "api/shared_activity.h"

#include <chrono>
#include <mutex>

#include "monitor/change_feed.h"
#include "monitor/parts.h"

namespace corq::api {
namespace {

using Clock = std::chrono::steady_clock;
using Topic = monitor::ChangeFeed::Topic;

constexpr auto kLife = std::chrono::seconds(1);

/// Nodes and active jobs together. Fewer take a few milliseconds to gather.
constexpr std::size_t kLeastToShare = 200;

std::uint64_t count_changes(const Backend& backend) {
  const monitor::ChangeFeed& feed = *backend.monitor.changes;
  return feed.count(Topic::state) + feed.count(Topic::samples);
}

class Keeper {
 public:
  SharedActivity issue(const Backend& backend) {
    const std::lock_guard lock(mutex_);
    if (latest_ && Clock::now() < gathered_at_ + kLife) {
      return {latest_, count_changes(backend) != changes_before_};
    }
    latest_.reset();
    changes_before_ = count_changes(backend);
    auto activity = std::make_shared<const Activity>(gather_activity(backend));
    if (activity->nodes.size() + activity->jobs.size() >= kLeastToShare) {
      latest_ = activity;
      gathered_at_ = Clock::now();
    }
    return {std::move(activity)};
  }

 private:
  std::mutex mutex_;
  std::shared_ptr<const Activity> latest_;
  Clock::time_point gathered_at_;
  std::uint64_t changes_before_ = 0;
};

}  // namespace

SharedActivity share_activity(const Backend& backend) {
  static Keeper keeper;
  return keeper.issue(backend);
}

}  // namespace corq::api
