#include "spec/sweep/expansion.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "model/batch.h"
#include "model/lifecycle.h"
#include "spec/sweep/placeholders.h"

namespace corq::spec {
namespace {

/// An array is the user's own numbering. Without one, the jobs of a sweep count from 0, and those
/// of a pipeline have the number of their row.
std::int64_t index_of(const Blueprint& blueprint, std::int64_t number) {
  const Position at = blueprint.position_of(number);
  const Sweep& own = blueprint.stages[at.stage].sweep;
  if (!own.array.empty() || size_of(own) > 1) {
    return index_at(own, at.trial);
  }
  const bool has_rows = !blueprint.rows.array.empty() || size_of(blueprint.rows) > 1;
  return blueprint.kind == ExperimentKind::list && !has_rows ? number
                                                             : index_at(blueprint.rows, at.row);
}

Params params_of(const Blueprint& blueprint, const Position& at) {
  Params params = params_at(blueprint.stages[at.stage].sweep, at.trial);
  params.merge(params_at(blueprint.rows, at.row));
  return params;
}

/// It works out only what it is asked, since a submission fills in the names of all its jobs.
Lookup lookup_for(const Blueprint& blueprint, std::int64_t number) {
  return [&blueprint, number](const std::string& name) -> std::optional<std::string> {
    const Position at = blueprint.position_of(number);
    const Stage& stage = blueprint.stages[at.stage];
    if (!blueprint.is_literal) {
      if (std::optional<std::string> own = param_at(stage.sweep, at.trial, name)) {
        return own;
      }
      if (std::optional<std::string> of_row = param_at(blueprint.rows, at.row, name)) {
        return of_row;
      }
    }
    const auto& secrets = stage.spec.terms->secrets;
    if (const auto secret = secrets.find(variable_for(name)); secret != secrets.end()) {
      return secret->second;
    }
    return name == "index" ? std::optional(std::to_string(index_of(blueprint, number)))
                           : std::nullopt;
  };
}

std::string folder_for(const Sweep& sweep, std::int64_t position) {
  return fmt::format("/{}", has_unique_indices(sweep) ? index_at(sweep, position) : position);
}

/// STORE/e7/ROW/STAGE, without the parts that tell nothing.
Place store_of(const Blueprint& blueprint, std::int64_t row, const Stage& stage,
               ExperimentId experiment) {
  Place place = stage.spec.routine->store;
  place.path = place.path.substr(0, place.path.rfind("{{id}}")) + name_of(experiment);
  if (size_of(blueprint.rows) > 1) {
    place.path += folder_for(blueprint.rows, row);
  }
  place.path += stage.name.empty() ? "" : '/' + stage.name;
  return place;
}

void connect_files(Routine& routine, const Blueprint& blueprint, const Position& at,
                   ExperimentId experiment) {
  const Stage& stage = blueprint.stages[at.stage];
  if (!routine.outputs.empty()) {
    routine.store = store_of(blueprint, at.row, stage, experiment);
    routine.store.path += size_of(stage.sweep) > 1 ? folder_for(stage.sweep, at.trial) : "";
  }
  for (Input& input : routine.inputs) {
    for (const Edge& edge : input.stage.empty() ? std::vector<Edge>() : stage.after) {
      if (const Stage& maker = blueprint.stages[edge.stage]; maker.name == input.stage) {
        input.place = store_of(blueprint, at.row, maker, experiment);
        input.place.path += input.form == InputForm::gathered ? "" : '/' + input.output;
      }
    }
  }
}

void note_input_sizes(Routine& routine, const Blueprint& blueprint) {
  for (Input& input : routine.inputs) {
    if (const auto known = blueprint.input_sizes.find(name_of(input.place));
        known != blueprint.input_sizes.end()) {
      input.size = known->second;
    }
  }
}

/// Only jobs that differ in nothing but their index are what Slurm calls an array.
void place_in_array(JobSpec& spec, const Blueprint& blueprint, std::int64_t number) {
  const Sweep& rows = blueprint.rows;
  const std::int64_t count = blueprint.size();
  if (rows.array.empty() || count != size_of(Sweep{.array = rows.array})) {
    return;
  }
  Batch batch = *spec.batch;
  batch.array = {.later = count - 1 - number,
                 .count = count,
                 .least = index_at(rows, 0),
                 .most = index_at(rows, count - 1),
                 .step = rows.array.front().step};
  spec.batch = SharedBatch(std::move(batch));
}

}  // namespace

JobSpec member_spec(const Blueprint& blueprint, std::int64_t number,
                    std::optional<ExperimentId> experiment) {
  const Position at = blueprint.position_of(number);
  const Stage& stage = blueprint.stages[at.stage];
  JobSpec spec = stage.spec;
  Trial& trial = spec.trial.edit();
  trial.experiment = experiment;
  trial.index = index_of(blueprint, number);
  trial.stage = stage.name;
  trial.params = params_of(blueprint, at);
  if (blueprint.is_literal) {
    spec.name = member_name(blueprint, number);
  } else {
    fill_spec(spec, lookup_for(blueprint, number));
  }
  if (!spec.routine->inputs.empty() || !spec.routine->outputs.empty()) {
    Routine& routine = spec.routine.edit();
    if (experiment) {
      connect_files(routine, blueprint, at, *experiment);
    }
    note_input_sizes(routine, blueprint);
  }
  if (spec.batch && experiment) {
    place_in_array(spec, blueprint, number);
  }
  grow_memory(spec);
  return spec;
}

std::string member_name(const Blueprint& blueprint, std::int64_t number) {
  const Position at = blueprint.position_of(number);
  const JobSpec& pattern = blueprint.stages[at.stage].spec;
  if (pattern.name.find("{{") == std::string::npos) {
    return pattern.name;
  }
  JobSpec named{.name = pattern.name};
  fill_spec(named, lookup_for(blueprint, number));
  return named.name;
}

JobSpec member_inputs(const Blueprint& blueprint, std::int64_t number) {
  const JobSpec& pattern = blueprint.stages[blueprint.position_of(number).stage].spec;
  JobSpec spec{.terms = pattern.terms};
  spec.routine.edit().inputs = pattern.routine->inputs;
  if (!blueprint.is_literal) {
    fill_spec(spec, lookup_for(blueprint, number));
  }
  note_input_sizes(spec.routine.edit(), blueprint);
  grow_memory(spec);
  return spec;
}

Job member_job(const Experiment& experiment, const Blueprint& blueprint, std::int64_t number) {
  return lifecycle::submit(experiment.job_at(number), experiment.user,
                           member_spec(blueprint, number, experiment.id), experiment.submitted_at);
}

void grow_memory(JobSpec& spec) {
  const std::optional<Growth>& growth = spec.terms->memory_growth;
  if (!growth) {
    return;
  }
  constexpr long double kMostMebibytes = 1LL << 40U;
  auto thousandths = static_cast<long double>(growth->base.value) * kThousandths;
  for (const Input& input : spec.routine->inputs) {
    thousandths +=
        static_cast<long double>(input.size.value_or(Bytes()).value) * growth->thousandths;
  }
  const long double mebibytes = std::ceil(thousandths / (kThousandths * kMebibyte));
  spec.resources.memory =
      Bytes{std::llround(std::clamp(mebibytes, 1.0L, kMostMebibytes)) * kMebibyte};
}

}  // namespace corq::spec
