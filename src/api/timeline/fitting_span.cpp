#include "api/timeline/fitting_span.h"

#include <algorithm>
#include <array>

namespace corq::api {
namespace {

using namespace std::chrono_literals;
using std::chrono::days;

constexpr auto kSpans = std::to_array<Duration>(
    {2min, 5min, 15min, 1h, 3h, 6h, 12h, days(1), days(3), days(7), days(30)});
constexpr Duration kSpanOfNothing = 1h;
constexpr int kRunsInASpan = 5;

/// Those further back must not outweigh what runs.
constexpr std::size_t kMostPlanned = 20;

Duration median(std::vector<Duration> lengths) {
  const auto middle = lengths.begin() + std::ssize(lengths) / 2;
  std::ranges::nth_element(lengths, middle);
  return *middle;
}

bool is_founded(const ExpectedEnd& end) {
  return end.at && end.basis != EndBasis::guess;
}

}  // namespace

Duration fitting_span(const control::Timetable& timetable, const std::vector<Period>& latest_runs,
                      Time now) {
  std::vector<Duration> lengths;
  for (const control::Timetable::Running& run : timetable.running) {
    lengths.push_back((is_founded(run.end) ? *run.end.at : now) - run.since);
  }
  // A sweep's many short trials must not shrink the view of the long jobs beside them.
  const Duration of_running = lengths.empty() ? Duration::zero() : median(lengths);
  for (std::size_t i = 0; i < std::min(timetable.planned.size(), kMostPlanned); ++i) {
    const auto& plan = timetable.planned[i].plan;
    if (is_founded(plan.end)) {
      lengths.push_back(*plan.end.at - plan.start.at);
    }
  }
  Duration idle_for = timetable.running.empty() && !latest_runs.empty() ? kSpans.back() : 0s;
  for (const Period& run : latest_runs) {
    lengths.push_back(run.to - run.from);
    idle_for = std::min(idle_for, now - run.from);
  }
  if (lengths.empty()) {
    return kSpanOfNothing;
  }
  // On an idle cluster, the half that is past must reach the last run.
  const Duration wanted =
      std::max({median(std::move(lengths)) * kRunsInASpan, of_running, idle_for * 3});
  return *std::lower_bound(kSpans.begin(), kSpans.end() - 1, wanted);
}

}  // namespace corq::api
