#include "api/trials.h"

#include <fmt/core.h>

#include <algorithm>

#include "api/call.h"
#include "model/format.h"
#include "os/files.h"
#include "spec/masking.h"
#include "spec/quantities.h"
#include "spec/text.h"
#include "store/experiment_rows.h"
#include "store/pruned_ids.h"

namespace corq::api {
namespace {

using Kind = TrialColumn::Kind;

constexpr std::size_t kLongestParam = 256;

bool continues_a_character(char byte) {
  return (static_cast<unsigned char>(byte) & 0xc0U) == 0x80U;
}

/// What such a job has from an earlier run of its pipeline no longer holds.
bool is_left_out(const store::TrialStatus& status) {
  return status.state == JobState::cancelled &&
         (status.reason == Reason::condition || status.reason == Reason::dependency);
}

}  // namespace

TrialColumn parse_trial_column(std::string_view text) {
  const std::string_view word = text.substr(0, text.find('.'));
  const std::string name(text.substr(std::min(word.size() + 1, text.size())));
  if (text == "id" || text == "state" || text == "time") {
    return {text == "id" ? Kind::id : text == "state" ? Kind::state : Kind::time};
  }
  if (!name.empty() && (word == "param" || word == "result")) {
    return {word == "param" ? Kind::param : Kind::result, name};
  }
  throw invalid(spec::in_quotes(text) + " is not id, state, time, param.NAME or result.NAME");
}

std::string abridged_param(std::string value) {
  if (value.size() <= kLongestParam) {
    return value;
  }
  std::size_t end = kLongestParam;
  while (end > 0 && continues_a_character(value[end])) {
    --end;
  }
  return value.substr(0, end) + "...";
}

std::vector<JobState> states_in(const spec::Value& query) {
  std::vector<JobState> states;
  if (const spec::Value* words = member_of(query, "state")) {
    for (const std::string& word : os::split(words->text, ',')) {
      states.push_back(spec::parse_state(word));
    }
  }
  return states;
}

Trials::Trials(store::Database& database, ExperimentId id) : database_(database) {
  std::optional<Experiment> found = store::select_experiment(database, id);
  if (!found) {
    throw store::missing(database, Subject::of(id));
  }
  experiment_ = std::move(*found);
  blueprint_ = store::select_blueprint(database, id);
}

const std::vector<store::TrialStatus>& Trials::statuses() {
  if (statuses_.empty()) {
    statuses_ = store::select_statuses(database_, experiment_);
  }
  return statuses_;
}

std::vector<std::size_t> Trials::chosen_by(const spec::Value& query) {
  const std::vector<JobState> states = states_in(query);
  const spec::Value* const named = member_of(query, "stage");
  const std::size_t stage = named == nullptr ? 0 : stage_named(named->text);
  std::vector<std::size_t> chosen;
  for (std::size_t number = 0; number < size(); ++number) {
    if ((named == nullptr || position_of(number).stage == stage) &&
        (states.empty() || std::ranges::count(states, statuses().at(number).state) > 0)) {
      chosen.push_back(number);
    }
  }
  return chosen;
}

Trials::Values Trials::values_of(const TrialColumn& column, Time now) {
  Values values;
  if (column.kind == Kind::param || column.kind == Kind::result) {
    values = column.kind == Kind::param ? params_named(column.name) : results_named(column.name);
    for (std::size_t number = 0; number < size(); ++number) {
      if (std::optional<std::string>& value = values[number]) {
        const JobSpec& spec = blueprint_->stages[position_of(number).stage].spec;
        value = abridged_param(spec::masked(std::move(*value), spec));
      }
    }
    return values;
  }
  for (std::size_t number = 0; number < size(); ++number) {
    values.push_back(own_value(column.kind, number, now));
  }
  return values;
}

std::size_t Trials::stage_named(const std::string& name) const {
  const std::vector<Stage>& stages = blueprint_->stages;
  const auto stage = std::ranges::find(stages, name, &Stage::name);
  if (stage == stages.end()) {
    throw invalid(
        fmt::format("{} has no stage {}", name_of(experiment_.id), spec::in_quotes(name)));
  }
  return static_cast<std::size_t>(stage - stages.begin());
}

Trials::Values Trials::params_named(const std::string& name) const {
  Values values(size());
  bool is_known = false;
  for (std::size_t number = 0; number < size(); ++number) {
    const Position at = position_of(number);
    values[number] = param_at(blueprint_->stages[at.stage].sweep, at.trial, name);
    if (!values[number]) {
      values[number] = param_at(blueprint_->rows, at.row, name);
    }
    is_known = is_known || values[number];
  }
  if (!is_known) {
    throw invalid(
        fmt::format("{} has no parameter {}", name_of(experiment_.id), spec::in_quotes(name)));
  }
  return values;
}

Trials::Values Trials::results_named(const std::string& name) {
  Values values = store::select_results(database_, experiment_, *blueprint_, name);
  if (experiment_.kind == ExperimentKind::pipeline) {
    for (std::size_t number = 0; number < size(); ++number) {
      if (is_left_out(statuses().at(number))) {
        values[number].reset();
      }
    }
  }
  return values;
}

std::optional<std::string> Trials::own_value(Kind kind, std::size_t number, Time now) {
  if (kind == Kind::id) {
    return std::to_string(number_of(experiment_.job_at(static_cast<std::int64_t>(number))));
  }
  const store::TrialStatus& status = statuses().at(number);
  if (kind == Kind::state) {
    return std::string(word_for(status.state));
  }
  if (!status.started_at) {
    return std::nullopt;
  }
  const Duration run_time = status.finished_at.value_or(now) - *status.started_at;
  return format_thousandths(std::max(run_time, Duration::zero()).count());
}

Position Trials::position_of(std::size_t number) const {
  return blueprint_->position_of(static_cast<std::int64_t>(number));
}

}  // namespace corq::api
