#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>

#include "model/job.h"
#include "model/job_order.h"
#include "model/shift.h"
#include "store/database.h"

namespace corq::store {

/// What holds resources first, then what waits, then what needs a look.
inline constexpr std::array kStateOrder{
    JobState::running,   JobState::starting, JobState::stopping, JobState::unapproved,
    JobState::queued,    JobState::paused,   JobState::failed,   JobState::error,
    JobState::cancelled, JobState::succeeded};
static_assert(kStateOrder.size() == kWords<JobState>.size());

struct JobSelection {
  JobFilter filter;
  bool has_started_only = false;
  std::optional<std::string> node;  ///< Where a replica runs, or has run.
  std::optional<std::string> project;

  /// An id, or a part of a name, user, team or command, in any letter case. Empty finds all.
  std::string search;
};

/// Whether SQL alone cannot tell which jobs are selected, or sort them so.
bool needs_specs(const JobSelection& selection, SortKey key = SortKey::id);

/// The ids between which the selected jobs lie.
IdRange bounds_of(Database& database, const JobSelection& selection);

/// "FROM jobs WHERE ...", for all but `search` and `project`.
std::string selection_sql(const JobSelection& selection);
void bind_selection(Query& query, const JobSelection& selection, IdRange bounds);

/// The expression for a key that is neither the state nor in the spec.
std::string sort_sql(SortKey key);
void bind_sort(Query& query, SortKey key, Time now);

using SortValue = std::variant<std::int64_t, std::string>;

struct Match {
  JobId id{};
  JobState state = JobState::queued;
  std::optional<SortValue> value;
};

/// Shows `visit` each selected job, in no order, with its value for `key`.
void scan_jobs(Database& database, const JobSelection& selection, SortKey key, Time now,
               const std::function<void(Match)>& visit);

}  // namespace corq::store
