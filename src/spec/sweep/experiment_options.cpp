#include "spec/sweep/experiment_options.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>

#include "model/field_error.h"
#include "spec/instants.h"
#include "spec/option_values.h"
#include "spec/quantities.h"
#include "spec/sweep/axes.h"
#include "spec/sweep/param_table.h"
#include "spec/sweep/placeholders.h"

namespace corq::spec {
namespace {

constexpr std::int64_t kLargest = std::numeric_limits<std::int64_t>::max();
constexpr std::size_t kMostAxes = 256;

/// A later one of the same name replaces an earlier, as flags do a file's.
void apply_param(Sweep& sweep, const Value& value) {
  for (const Value& param : params_in(value)) {
    const Value key{.kind = Value::Kind::text, .place = param.place, .text = param.key};
    const std::string name = blaming("param", [&] { return key.parse(parse_param_name); });
    Axis axis = blaming("param." + name, [&] { return parse_axis(name, param); });
    const auto known = std::ranges::find(sweep.axes, axis.name, &Axis::name);
    (known == sweep.axes.end() ? sweep.axes.emplace_back() : *known) = std::move(axis);
    if (sweep.axes.size() > kMostAxes) {
      throw param.error(fmt::format("there are more than {} parameters", kMostAxes));
    }
  }
}

void apply_params(Sweep& sweep, const Value& value) {
  if (value.kind == Value::Kind::map) {
    apply_param(sweep, value);
    return;
  }
  if (value.kind == Value::Kind::text) {
    throw value.error("the server reads no file; send its text as params_csv");
  }
  sweep.columns.clear();
  sweep.cells.clear();
  read_param_rows(value, sweep);
}

void apply_csv(Sweep& sweep, const Value& value) {
  sweep.columns.clear();
  sweep.cells.clear();
  read_param_csv(value.as_text(), value.place.empty() ? "params_csv" : value.place, sweep);
}

void apply_deadline(Rules& rules, const Value& value, Time now) {
  rules.deadline.reset();
  if (says_none(value)) {
    return;
  }
  rules.deadline = value.parse([&](std::string_view text) { return parse_future_time(text, now); });
  if (rules.deadline <= now) {
    throw value.error(format_time_with_offset(*rules.deadline) + " has passed");
  }
}

void apply_estimate(Rules& rules, const Value& value, Time /*now*/) {
  rules.estimate = says_none(value) ? std::nullopt : std::optional(value.parse(parse_duration));
  if (rules.estimate == Duration::zero()) {
    throw value.error("an estimate must be above zero");
  }
}

template <bool Rules::*kSwitch>
void apply_switch(Rules& rules, const Value& value, Time /*now*/) {
  rules.*kSwitch = value.parse(parse_boolean);
}

constexpr auto kOptions = std::to_array<ExperimentOption>({
    {"array", "RANGE", "One job for each {{index}}: 0-999, 0-999:10 or 1,5,10-19",
     [](Sweep& sweep, const Value& value) { sweep.array = value.parse(parse_array); }},
    {"param", "NAME=VALUES",
     "One job for each {{NAME}}: a,b,c or 1..10[:2] or loguniform:1e-5..1e-1; several make a grid",
     apply_param},
    {"params", "FILE", "One job for each row of a CSV file, whose first row has the names",
     apply_params},
    {"params_csv", "", "", apply_csv},
    {"each", "NAME=GLOB", "One job for each file that matches, with its path as {{NAME}}",
     [](Sweep&, const Value& value) {
       throw value.error("the server looks for no files; send their paths as a `param`");
     }},
    {"samples", "N", "Draw N sets of parameters at random, in place of the whole grid",
     [](Sweep& sweep, const Value& value) { sweep.samples = integer_of(value, 1, kLargest); }},
    {"seed", "N", "The same seed gives the same samples (default 0)",
     [](Sweep& sweep, const Value& value) { sweep.seed = integer_of(value, 0, kLargest); }},
    {"parallel", "N", "The most of an experiment's jobs that run at once", nullptr,
     [](Rules& rules, const Value& value, Time) {
       rules.parallel = says_none(value)
                            ? std::nullopt
                            : std::optional(integer_of(value, 1, kMostJobsInAnExperiment));
     }},
    {"deadline", "TIME", "Finish all jobs by then: 8h, 09:00 or 2027-03-01T09:00", nullptr,
     apply_deadline},
    {"estimate", "DURATION", "How long one job takes, until some have finished", nullptr,
     apply_estimate},
    {"min_workers", "N", "The fewest jobs that a deadline has run at once (default 1)", nullptr,
     [](Rules& rules, const Value& value, Time) {
       rules.min_workers = integer_of(value, 1, kMostJobsInAnExperiment);
     }},
    {"stop_at_deadline", "", "Cancel the jobs that are left at the deadline", nullptr,
     apply_switch<&Rules::stops_at_deadline>},
    {"fail_fast", "", "Cancel the other jobs when one fails", nullptr,
     apply_switch<&Rules::fails_fast>},
    {"unique_name", "", "", nullptr, apply_switch<&Rules::has_unique_name>},
    {"like", "ID", "Start from this job's options and, if it is yours, its folder and environment"},
    {"literal", "", ""},
    {"jobs", "", ""},
    {"pipeline", "", ""},
});

bool has_one_value_each(const Value& params) {
  Sweep sweep;
  apply_param(sweep, params);
  return grid_size(sweep.axes) == 1;
}

void refuse_wrong_samples(const Sweep& sweep) {
  const auto random = std::ranges::find_if(sweep.axes, &Axis::is_random);
  if (random != sweep.axes.end() && sweep.samples == 0) {
    throw invalid(
        "samples",
        fmt::format("{} is drawn at random; say how many jobs with --samples N", random->name));
  }
  if (sweep.samples > grid_size(sweep.axes)) {
    throw invalid("samples",
                  sweep.axes.empty()
                      ? "--samples draws from --param, and there is none; for N jobs, use --array"
                      : fmt::format("{} samples are more than the {} sets of values that there are",
                                    sweep.samples, grid_size(sweep.axes)));
  }
}

}  // namespace

std::span<const ExperimentOption> experiment_options() {
  return kOptions;
}

const ExperimentOption* find_experiment_option(const Value& value) {
  const auto* found = std::ranges::find(kOptions, value.name(), &ExperimentOption::key);
  return found == kOptions.end() ? nullptr : found;
}

std::vector<std::string_view> submission_keys() {
  std::vector<std::string_view> keys = option_keys();
  std::ranges::transform(kOptions, std::back_inserter(keys), &ExperimentOption::key);
  return keys;
}

bool makes_experiment(const std::vector<Value>& options) {
  const bool has_pattern = has_option(options, "template") || has_option(options, "like");
  return std::ranges::any_of(options, [&](const Value& value) {
    const ExperimentOption* option = find_experiment_option(value);
    if (option == nullptr || value.is_null() || option->key == "like") {
      return false;
    }
    const bool gives_params =
        option->key == "param" || (option->key == "params" && value.kind == Value::Kind::map);
    return !has_pattern || !gives_params || !has_one_value_each(value);
  });
}

Sweep read_sweep(const std::vector<Value>& options) {
  Sweep sweep;
  for (const Value& value : options) {
    const ExperimentOption* option = find_experiment_option(value);
    if (option != nullptr && option->apply_to_sweep != nullptr && !value.is_null()) {
      blaming(option->key, [&] { option->apply_to_sweep(sweep, value); });
    }
  }
  for (const Axis& axis : sweep.axes) {
    if (std::ranges::count(sweep.columns, axis.name) > 0) {
      throw invalid(fmt::format("{} is both a --param and a column of --params", axis.name));
    }
  }
  refuse_wrong_samples(sweep);
  blaming(sweep.array.empty() ? "param" : "array", [&] { refuse_too_many(size_of(sweep)); });
  return sweep;
}

void apply_rules(Rules& rules, const std::vector<Value>& options, Time now) {
  for (const Value& value : options) {
    const ExperimentOption* option = find_experiment_option(value);
    if (option != nullptr && option->apply_to_rules != nullptr && !value.is_null()) {
      blaming(option->key, [&] { option->apply_to_rules(rules, value, now); });
    }
  }
  if (rules.stops_at_deadline && !rules.deadline && has_option(options, "stop_at_deadline")) {
    throw invalid("deadline", "--stop-at-deadline needs a --deadline");
  }
  if (rules.min_workers > rules.parallel.value_or(kLargest)) {
    throw invalid("min_workers", fmt::format("--min-workers {} is more than --parallel {}",
                                             rules.min_workers, *rules.parallel));
  }
}

void refuse_too_many(std::int64_t jobs) {
  if (jobs > kMostJobsInAnExperiment) {
    throw invalid(fmt::format(
        "that makes {} jobs, and an experiment has at most {}; --samples N draws a part of a grid",
        jobs == kLargest ? "over 9e18" : std::to_string(jobs), kMostJobsInAnExperiment));
  }
}

}  // namespace corq::spec
