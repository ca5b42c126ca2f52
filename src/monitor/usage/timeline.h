#pragma once

#include <chrono>
#include <vector>

#include "model/usage_report.h"
#include "monitor/usage/slice.h"

namespace corq::monitor {

inline constexpr Duration kBinLength = std::chrono::minutes(15);

/// What a series covers. Without an end, its last bin is the present one, and without a start it
/// has 30 days. It refuses more than a year.
Period series_period(Period asked, Time now);

/// Adds up spans to the bins of a series.
class Timeline {
 public:
  /// The bins begin with the period, and the last is cut short by its end.
  explicit Timeline(Period period, Time now = Time::max());

  /// Spans come in the order of their keys, and each has an end.
  void add(const store::Span& span);

  const std::vector<UsageBin>& bins() const { return bins_; }

 private:
  std::size_t bin_at(Time time) const;

  Period period_;
  Time now_;
  std::vector<UsageBin> bins_;

  // A job counts once in a bin, and so does each of its ranks, however often it runs there.
  std::vector<JobId> last_job_;  ///< By bin.
  JobId job_{};
  std::vector<std::size_t> first_uncounted_bin_;  ///< By rank of `job_`.
};

}  // namespace corq::monitor
