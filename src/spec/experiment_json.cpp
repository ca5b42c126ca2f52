#include "spec/experiment_json.h"

#include <cmath>
#include <utility>

#include "spec/job_json.h"

namespace corq::spec {

CORQ_DECLARE_CODEC(Range);
CORQ_DECLARE_CODEC(Axis);
CORQ_DECLARE_CODEC(Sweep);
CORQ_DECLARE_CODEC(Edge);
CORQ_DECLARE_CODEC(Condition);
CORQ_DECLARE_CODEC(Stage);
CORQ_DECLARE_CODEC(Tally);
CORQ_DECLARE_CODEC(RowCounts);
CORQ_DECLARE_CODEC(RunTimes);

namespace {

constexpr auto kRangeFields = [](auto& io, auto& range) {
  io("first", range.first)("step", range.step)("count", range.count)("decimals", range.decimals);
};

constexpr auto kAxisFields = [](auto& io, auto& axis) {
  io("name", axis.name);
  io("kind", axis.kind);
  if_set(io, "values", axis.values);
  if_set(io, "range", axis.range);
  if_set(io, "low", axis.low);
  if_set(io, "high", axis.high);
};

constexpr auto kSweepFields = [](auto& io, auto& sweep) {
  if_set(io, "columns", sweep.columns);
  if_set(io, "cells", sweep.cells);
  if_set(io, "axes", sweep.axes);
  if_set(io, "samples", sweep.samples);
  if_set(io, "seed", sweep.seed);
  if_set(io, "array", sweep.array);
};

constexpr auto kEdgeFields = [](auto& io, auto& edge) {
  io("stage", edge.stage)("needs_success", edge.needs_success);
};

constexpr auto kConditionFields = [](auto& io, auto& condition) {
  io("stage", condition.stage)("name", condition.name);
  io("comparison", condition.comparison)("value", condition.value);
};

constexpr auto kStageFields = [](auto& io, auto& stage) {
  io("name", stage.name)("first", stage.first)("spec", stage.spec);
  if_set(io, "sweep", stage.sweep);
  if_set(io, "after", stage.after);
  if_set(io, "when", stage.when);
};

/// All but its stages.
constexpr auto kBlueprintFields = [](auto& io, auto& blueprint) {
  io("kind", blueprint.kind)("rows", blueprint.rows);
  map_field(io, "input_sizes", blueprint.input_sizes);
  io("literal", blueprint.is_literal);
};

constexpr auto kRowCountsFields = [](auto& io, auto& rows) {
  io("unfinished", rows.unfinished)("succeeded", rows.succeeded)("failed", rows.failed);
};

constexpr auto kRunTimesFields = [](auto& io, auto& times) {
  io("count", times.count)("mean", times.mean)("longest", times.longest);
  io("squared_deviations", times.squared_deviations);
};

void objective_field(ObjectWriter& writer, const Objective& objective) {
  writer.raw("objective", objective.name.empty() ? Json() : encode(objective));
}

void objective_field(const ObjectReader& reader, Objective& objective) {
  reader("objective", objective);
}

constexpr auto kShownFields = [](auto& io, auto& experiment) {
  io("id", experiment.id);
  io.or_null("name", experiment.name);
  io("user", experiment.user);
  io.or_null("team", experiment.team);
  io("kind", experiment.kind);
  io("state", experiment.state);
  io("reason", experiment.halt);
  io("message", experiment.message);
  io("jobs", experiment.size);
  io("first_job", experiment.first_job);
  io("counts", experiment.counts);
  io("needless", experiment.spared);
  io("rows", experiment.rows);
  io("parallel", experiment.rules.parallel);
  io("min_workers", experiment.rules.min_workers);
  io("deadline", experiment.rules.deadline);
  io("estimate", experiment.rules.estimate);
  io("stop_at_deadline", experiment.rules.stops_at_deadline);
  io("fail_fast", experiment.rules.fails_fast);
  io("unique_name", experiment.rules.has_unique_name);
  io("dependencies", experiment.rules.after);
  objective_field(io, experiment.objective);
  io("paused", experiment.is_paused);
  io("notify", experiment.notify);
  io("submitted_at", experiment.submitted_at);
  io("finished_at", experiment.finished_at);
};

constexpr auto kStoredFields = [](auto& io, auto& experiment) {
  kShownFields(io, experiment);
  io("run_times", experiment.run_times);
  io("approved", experiment.is_approved);
  if_set(io, "at_risk", experiment.is_at_risk);
  io("awaits_dependencies", experiment.awaits_dependencies);
};

constexpr auto kOutlookFields = [](auto& io, auto& outlook) {
  io("workers_needed", outlook.workers_needed);
  io("estimated_finish", outlook.estimated_finish);
  io("can_meet_deadline", outlook.can_meet_deadline);
  io.or_null("deadline_trouble", outlook.trouble);
};

constexpr auto kPoolFields = [](auto& io, auto& pool) {
  io("workers_needed", pool.workers_needed)("nodes_needed", pool.nodes_needed);
  io("nodes", pool.nodes)("draining", pool.draining)("released", pool.released);
};

}  // namespace

CORQ_DEFINE_CODEC(Range, kRangeFields)
CORQ_DEFINE_CODEC(Axis, kAxisFields)
CORQ_DEFINE_CODEC(Sweep, kSweepFields)
CORQ_DEFINE_CODEC(Edge, kEdgeFields)
CORQ_DEFINE_CODEC(Condition, kConditionFields)
CORQ_DEFINE_CODEC(Stage, kStageFields)
CORQ_DEFINE_CODEC(RowCounts, kRowCountsFields)
CORQ_DEFINE_CODEC(RunTimes, kRunTimesFields)
CORQ_DEFINE_CODEC(Experiment, kStoredFields)
CORQ_DEFINE_CODEC(PoolStatus, kPoolFields)

Json Codec<Tally>::encode(const Tally& value) {
  ObjectWriter writer;
  for (const std::string_view word : kWords<JobState>) {
    writer(word.data(), value[from_word<JobState>(word).value()]);
  }
  return writer.take();
}

void Codec<Tally>::decode(const Json& json, Tally& value) {
  const ObjectReader reader(json);
  for (const std::string_view word : kWords<JobState>) {
    reader(word, value[from_word<JobState>(word).value()]);
  }
}

std::string write_blueprint(const Blueprint& blueprint) {
  ObjectWriter writer;
  kBlueprintFields(writer, blueprint);
  std::string text = dump_json(writer.take());
  text.pop_back();
  text += R"(,"stages":[)";
  for (const Stage& stage : blueprint.stages) {
    text += &stage == &blueprint.stages.front() ? "" : ",";
    text += dump_json(encode(stage));
  }
  text += "]}";
  return text;
}

Blueprint read_blueprint(Json json) {
  Blueprint blueprint;
  const ObjectReader reader(json);
  kBlueprintFields(reader, blueprint);
  Json& stages = json.at("stages");
  blueprint.stages.reserve(stages.size());
  for (Json& stage : stages) {
    blueprint.stages.push_back(decode_as<Stage>(std::exchange(stage, nullptr)));
  }
  return blueprint;
}

Json show_experiment(const Experiment& experiment) {
  ObjectWriter writer;
  kShownFields(writer, experiment);
  kOutlookFields(writer, experiment.outlook);
  const RunTimes& times = experiment.run_times;
  writer.raw("mean_run_time",
             times.count == 0 ? Json() : encode(Duration(std::llround(times.mean * kThousandths))));
  const std::optional<BestTrial>& best = experiment.best;
  writer.raw("best",
             best ? ObjectWriter()("job", best->job).raw("value", show_value(best->value)).take()
                  : Json());
  return writer.take();
}

Experiment read_experiment(const Json& json) {
  Experiment experiment;
  const ObjectReader reader(json);
  kShownFields(reader, experiment);
  kOutlookFields(reader, experiment.outlook);
  if (const Json& mean = reader.raw("mean_run_time"); !mean.is_null()) {
    experiment.run_times.add(decode_as<Duration>(mean));
  }
  if (const Json& best = reader.raw("best"); !best.is_null()) {
    experiment.best = {decode_as<JobId>(best.at("job")), read_value(best.at("value"))};
  }
  return experiment;
}

Json show_value(const std::string& text) {
  constexpr std::size_t kMostExactDigits = 15;
  const std::optional<double> number = number_in(text);
  if (!number) {
    return encode(text);
  }
  if (text.find_first_of(".eE") != std::string::npos) {
    return *number;
  }
  // A checksum or a padded id may be all digits.
  const bool is_exact =
      text.size() <= kMostExactDigits && std::to_string(std::llround(*number)) == text;
  return is_exact ? Json(std::llround(*number)) : encode(text);
}

std::string read_value(const Json& json) {
  return json.is_number() ? dump_json(json) : decode_as<std::string>(json);
}

}  // namespace corq::spec
