#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/experiment.h"
#include "spec/document.h"
#include "store/trial_rows.h"

namespace corq::api {

/// Something that each job of an experiment may have a value of.
struct TrialColumn {
  enum class Kind { id, state, time, param, result };

  Kind kind = Kind::id;
  std::string name;  ///< Of a parameter or a result.
};

/// "id", "state", "time", "param.NAME" or "result.NAME".
TrialColumn parse_trial_column(std::string_view text);

/// A parameter may be as long as an argument, and a table has no use for that.
std::string abridged_param(std::string value);

/// An experiment's jobs, by their numbers from 0. It reads only what it is asked for.
class Trials {
 public:
  using Values = std::vector<std::optional<std::string>>;

  /// Throws if there is no such experiment.
  Trials(store::Database& database, ExperimentId id);

  const Experiment& experiment() const { return experiment_; }
  const Blueprint& blueprint() const { return *blueprint_; }
  const std::vector<store::TrialStatus>& statuses();

  /// Those that the query's `state` and `stage` leave.
  std::vector<std::size_t> chosen_by(const spec::Value& query);

  /// One for each job, without secrets. Throws for a parameter that no job has.
  Values values_of(const TrialColumn& column, Time now);

 private:
  std::size_t stage_named(const std::string& name) const;
  Values params_named(const std::string& name) const;
  Values results_named(const std::string& name);
  std::optional<std::string> own_value(TrialColumn::Kind kind, std::size_t number, Time now);
  Position position_of(std::size_t number) const;
  std::size_t size() const { return static_cast<std::size_t>(experiment_.size); }

  store::Database& database_;
  Experiment experiment_;
  std::shared_ptr<const Blueprint> blueprint_;
  std::vector<store::TrialStatus> statuses_;
};

/// The states in the query's `state`; none if it has none.
std::vector<JobState> states_in(const spec::Value& query);

}  // namespace corq::api
