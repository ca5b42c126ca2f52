#pragma once

#include <atomic>
#include <cstdint>
#include <functional>

#include "monitor/readings.h"
#include "os/subscription.h"

namespace corq::monitor {

/// Counts changes, for those who show the present and need only know that it has moved on. Any
/// thread may call it.
class ChangeFeed final : public Observer {
 public:
  enum class Topic { state, samples };

  explicit ChangeFeed(Readings& readings) { readings.add(*this); }

  void publish(Topic topic) {
    ++(topic == Topic::state ? states_ : surveys_);
    listeners_.notify(topic);
  }

  std::uint64_t count(Topic topic) const { return topic == Topic::state ? states_ : surveys_; }

  /// The callback may run on the loop's thread, and must be quick.
  os::Subscription watch(Topic topic, std::function<void()> on_change) {
    return listeners_.add(topic, std::move(on_change));
  }

  void surveyed(const Survey& /*survey*/) override { publish(Topic::samples); }

 private:
  std::atomic<std::uint64_t> states_ = 0;
  std::atomic<std::uint64_t> surveys_ = 0;
  os::Subscribers<Topic> listeners_;
};

}  // namespace corq::monitor
