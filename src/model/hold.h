#pragma once

#include <algorithm>
#include <string_view>
#include <utility>

#include "model/job.h"

namespace corq {

/// Whether it is to be queued as paused. The spec forgets that, so that a retry is not held.
inline bool take_wish_for_hold(JobSpec& spec) {
  return spec.terms->asks_for_hold && std::exchange(spec.terms.edit().asks_for_hold, false);
}

inline constexpr const char* kWaitsUntilResumed = "paused; it waits until resumed";

/// Begins the message of an experiment's job that was paused when another's end cancelled it. Most
/// such jobs have no history to tell that.
inline constexpr std::string_view kWasPaused = "paused, then ";

inline bool was_paused_when_cancelled(const Job& job) {
  const auto before =
      std::find_if(job.history.rbegin(), job.history.rend(),
                   [](const Event& event) { return event.state != JobState::cancelled; });
  return before != job.history.rend() && before->state == JobState::paused;
}

}  // namespace corq
