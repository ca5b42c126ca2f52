#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/blueprint.h"
#include "model/error.h"
#include "model/run_times.h"

namespace corq {

/// What holds for an experiment's jobs together.
struct Rules {
  std::optional<std::int64_t> parallel;
  std::int64_t min_workers = 1;
  std::optional<Time> deadline;
  std::optional<Duration> estimate;  ///< Of one job's run time.
  bool fails_fast = false;
  bool stops_at_deadline = false;
  bool has_unique_name = false;  ///< Among those that say so, and have neither ended nor halted.
  std::vector<Dependency> after;

  bool operator==(const Rules&) const = default;
};

/// How many jobs are in each state.
class Tally {
 public:
  std::int64_t& operator[](JobState state) { return counts_.at(static_cast<std::size_t>(state)); }
  std::int64_t operator[](JobState state) const {
    return counts_.at(static_cast<std::size_t>(state));
  }

  /// Of the states for which `is_counted` holds.
  std::int64_t sum(bool (*is_counted)(JobState)) const;

  bool operator==(const Tally&) const = default;

 private:
  std::array<std::int64_t, kWords<JobState>.size()> counts_{};
};

/// How the rows of a pipeline stand. One has failed once it has ended with a job that did not do
/// its work.
struct RowCounts {
  std::int64_t unfinished = 0;
  std::int64_t succeeded = 0;
  std::int64_t failed = 0;

  bool operator==(const RowCounts&) const = default;
};

/// What is expected of an experiment. It changes with the clock, so it is never stored.
struct Outlook {
  std::optional<std::int64_t> workers_needed;
  std::optional<bool> can_meet_deadline;
  std::optional<Time> estimated_finish;
  std::string trouble;  ///< Why the deadline cannot be met.
};

struct BestTrial {
  JobId job{};
  std::string value;
};

/// A group of jobs with one status. Their ids follow each other.
struct Experiment {
  ExperimentId id{};
  std::string user;
  std::string name;
  std::string team;
  ExperimentKind kind = ExperimentKind::sweep;
  JobId first_job{};
  std::int64_t size = 0;
  Rules rules;
  Objective objective;

  JobState state = JobState::queued;
  std::string message;
  Time submitted_at;
  std::optional<Time> finished_at;
  Tally counts;
  std::int64_t spared = 0;  ///< Those of the cancelled that halving or a `when` found needless.
  RowCounts rows;
  RunTimes run_times;

  std::optional<Reason> halt;  ///< Why no more of its jobs start.
  bool is_paused = false;
  bool is_approved = false;  ///< An admin has let all of its jobs pass the team's threshold.
  bool awaits_dependencies = false;
  bool is_at_risk = false;  ///< Its deadline has been found out of reach, and that has been told.
  std::optional<Occasions> notify;

  // Filled in for a reader.
  Outlook outlook;
  std::optional<BestTrial> best;

  JobId job_at(std::int64_t number) const { return JobId{number_of(first_job) + number}; }
  std::int64_t left() const { return size - counts.sum(is_finished); }
};

/// How many of its jobs the scheduler sees at once: enough for small jobs to pass large ones, and
/// few enough to keep each pass short.
inline constexpr std::int64_t kMostOffered = 64;

/// Whether a job that ended so has not let its experiment down.
constexpr bool is_spared(JobState state, std::optional<Reason> reason) {
  return state == JobState::cancelled && (reason == Reason::halving || reason == Reason::condition);
}

/// The one state that stands for those of all of its jobs.
JobState state_by_counts(const Experiment& experiment);

}  // namespace corq
