#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/experiment.h"
#include "store/database.h"

/// One fact about each job of an experiment, in their order, for far less than reading the jobs.
namespace corq::store {

struct TrialStatus {
  JobState state = JobState::queued;
  std::optional<Reason> reason;
  std::optional<Time> started_at;
  std::optional<Time> finished_at;
};

std::vector<TrialStatus> select_statuses(Database& database, const Experiment& experiment);

/// What each has reported under `name` in its latest attempt.
std::vector<std::optional<std::string>> select_results(Database& database,
                                                       const Experiment& experiment,
                                                       const Blueprint& blueprint,
                                                       const std::string& name);

/// The names under which its first few hundred attempts have reported.
std::set<std::string> select_result_names(Database& database, const Experiment& experiment);

}  // namespace corq::store
