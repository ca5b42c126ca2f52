#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <atomic>

#include "api/handlers.h"
#include "monitor/change_feed.h"
#include "monitor/parts.h"
#include "os/machine.h"
#include "spec/instants.h"

namespace corq::api {
namespace {

using namespace std::chrono_literals;
using monitor::ChangeFeed;
using Clock = std::chrono::steady_clock;

/// A page takes a much longer silence for a dead connection.
constexpr Duration kLongestSilence = 10s;

/// What one stream has told of one topic.
class TopicWatch {
 public:
  TopicWatch(const Call& call, ChangeFeed::Topic topic, std::string_view name, Duration rest)
      : feed_(*call.backend.monitor.changes),
        topic_(topic),
        name_(name),
        rest_(rest),
        subscription_(feed_.watch(topic, [this, wake = call.request.wake] {
          if (wants_waking_.exchange(false)) {
            wake();
          }
        })) {}

  std::string_view name() const { return name_; }
  Clock::time_point rested_at() const { return rested_at_; }

  /// Whether to tell of it now. While it rests, no change wakes the stream.
  bool take_news(Clock::time_point now) {
    if (now < rested_at_) {
      return false;
    }
    wants_waking_ = true;
    const std::uint64_t count = feed_.count(topic_);
    if (std::exchange(told_, count) == count) {
      return false;
    }
    wants_waking_ = false;
    rested_at_ = now + rest_;
    return true;
  }

 private:
  ChangeFeed& feed_;
  ChangeFeed::Topic topic_;
  std::string_view name_;
  Duration rest_;
  std::optional<std::uint64_t> told_;
  Clock::time_point rested_at_;
  std::atomic<bool> wants_waking_ = false;
  os::Subscription subscription_;
};

class ChangeStream final : public net::Stream {
 public:
  explicit ChangeStream(const Call& call)
      : watches_{TopicWatch(call, ChangeFeed::Topic::state, "state", 250ms),
                 TopicWatch(call, ChangeFeed::Topic::samples, "samples", 1s)} {}

  Piece next() override {
    const Clock::time_point now = Clock::now();
    Clock::time_point look_at = next_sign_of_life_;
    std::vector<std::string> topics;
    for (TopicWatch& watch : watches_) {
      if (watch.take_news(now)) {
        topics.push_back(fmt::format("\"{}\"", watch.name()));
      } else if (watch.rested_at() > now) {
        look_at = std::min(look_at, watch.rested_at());
      }
    }
    if (topics.empty() && now < next_sign_of_life_) {
      return {.look_again = std::chrono::ceil<std::chrono::milliseconds>(look_at - now)};
    }
    next_sign_of_life_ = now + kLongestSilence;
    return {fmt::format("data: {{\"at\":\"{}\",\"topics\":[{}]}}\n\n",
                        spec::format_time(os::wall_now()), fmt::join(topics, ","))};
  }

 private:
  std::array<TopicWatch, 2> watches_;
  Clock::time_point next_sign_of_life_;
};

}  // namespace

net::Response watch_changes(const Call& call) {
  return {.headers = {{"Content-Type", "text/event-stream"}},
          .stream = std::make_unique<ChangeStream>(call)};
}

}  // namespace corq::api
