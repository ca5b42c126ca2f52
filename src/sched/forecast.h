#pragma once

#include <unordered_map>
#include <vector>

#include "model/expected_end.h"
#include "model/job.h"
#include "sched/books.h"

namespace corq::sched {

struct ExpectedStart {
  Estimate estimate;
  std::vector<Placement> placements;
};

/// One way in which things may go. A job that is evicted in it is followed no further.
struct Course {
  std::unordered_map<JobId, ExpectedStart> starts;
  std::unordered_map<JobId, ExpectedEnd> ends;  ///< Of those jobs, and of the running ones.
  bool comes_to_a_halt = false;                 ///< No other job would start, however long it went.
  std::size_t work = 0;
};

struct Forecast {
  Course by_limits;
  std::optional<Course> by_guesses;  ///< Only where jobs that never end have halted the other.

  /// Null for a job that starts in neither.
  const ExpectedStart* start_of(JobId id) const;

  /// What it cost to make, in units of one node in one pass.
  std::size_t work() const;
};

/// When and where the waiting jobs would start if no others came and every job ran as long as its
/// like did before, or else to its limit. It runs the real pass on a copy of the books, for the
/// first few hundred jobs.
Forecast forecast(const Books& books);

}  // namespace corq::sched
