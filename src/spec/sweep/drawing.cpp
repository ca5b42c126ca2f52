#include "spec/sweep/drawing.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "model/field_error.h"
#include "spec/bulk.h"
#include "spec/dependency_keys.h"
#include "spec/job_templates.h"
#include "spec/quantities.h"
#include "spec/sweep/expansion.h"
#include "spec/sweep/experiment_options.h"
#include "spec/sweep/graph.h"
#include "spec/sweep/placeholders.h"
#include "spec/sweep/template_binding.h"
#include "spec/text.h"

namespace corq::spec {
namespace {

constexpr std::size_t kMostInputsMeasured = 50'000;

/// Linux usually gives a program no more for its arguments and variables together.
constexpr std::size_t kMostBytesFilledIn = 2 * kMebibyte;

bool is_experiment_option(const Value& option) {
  return find_experiment_option(option) != nullptr;
}

std::optional<TemplateName> user_template_in(const std::vector<Value>& options) {
  const Value* option = find_option(options, "template");
  if (option == nullptr) {
    return std::nullopt;
  }
  const TemplateName wanted =
      blaming("template", [&] { return option->parse(parse_template_name); });
  const bool is_built_in = find_template(wanted.name) != nullptr && wanted.version == 0;
  return is_built_in || wanted.name == "none" ? std::nullopt : std::optional(wanted);
}

/// The worst that a parameter's values can do to a job.
struct Hardest {
  std::string value;  ///< No number if there is such a one, since fewer places take those.
  std::size_t longest = 0;
};

using HardestValues = std::map<std::string, Hardest>;

HardestValues hardest_values(const Sweep& sweep) {
  HardestValues params;
  for (const auto& [name, value] : params_at(sweep, 0)) {
    params[name] = {value, value.size()};
  }
  const auto consider = [&](const std::string& name, const std::string& value) {
    Hardest& hardest = params[name];
    hardest.longest = std::max(hardest.longest, value.size());
    if (!number_in(value)) {
      hardest.value = value;
    }
  };
  for (const Axis& axis : sweep.axes) {
    for (const std::string& value : axis.values) {
      consider(axis.name, value);
    }
  }
  for (std::size_t at = 0; at < sweep.cells.size(); ++at) {
    consider(sweep.columns[at % sweep.columns.size()], sweep.cells[at]);
  }
  return params;
}

/// So that no job fails to be made later.
void try_filling(const Stage& stage, const HardestValues& of_rows) {
  HardestValues params = hardest_values(stage.sweep);
  if (!of_rows.contains("index")) {
    params.emplace("index", Hardest{"0", 1});
  }
  const auto hardest_of = [&](const std::string& name) {
    const auto& secrets = stage.spec.terms->secrets;
    if (const auto secret = secrets.find(variable_for(name)); secret != secrets.end()) {
      return Hardest{"*****", secret->second.size()};
    }
    if (!params.contains(name) && !of_rows.contains(name)) {
      params.insert(of_rows.begin(), of_rows.end());
      std::vector<std::string_view> names;
      for (const auto& [known, value] : params) {
        names.emplace_back(known);
      }
      throw invalid("param",
                    fmt::format("{{{{{}}}}} is no parameter{}", name, suggestion(name, names)));
    }
    return params.contains(name) ? params.at(name) : of_rows.at(name);
  };
  JobSpec trial = stage.spec;
  std::size_t bytes = 0;
  fill_spec(trial, [&](const std::string& name) {
    Hardest hardest = hardest_of(name);
    bytes += hardest.longest;
    if (bytes > kMostBytesFilledIn) {
      throw invalid("param",
                    fmt::format("the values for one job's placeholders come to over {} MiB",
                                kMostBytesFilledIn / kMebibyte));
    }
    return std::optional(std::move(hardest.value));
  });
}

Bulk bulk_of_parameters(const Sweep& sweep) {
  Bulk bulk;
  for (const Axis& axis : sweep.axes) {
    bulk.add(axis.name);
    for (const std::string& value : axis.values) {
      bulk.add(value);
    }
  }
  for (const std::string& cell : sweep.cells) {
    bulk.add(cell);
  }
  return bulk;
}

/// Makes the stages of one submission.
class StageMaker {
 public:
  StageMaker(const Submission& submission, const Setting& setting, const Blueprint& blueprint,
             bool is_experiment)
      : setting_(setting),
        blueprint_(blueprint),
        defaults_(setting.defaults),
        part_{.caller = {submission.caller.folder, "", submission.caller.umask},
              .source = submission.source},
        of_rows_(hardest_values(blueprint.rows)),
        is_experiment_(is_experiment) {
    if (is_experiment) {
      defaults_.options.insert(defaults_.options.begin(),
                               {.kind = Value::Kind::text, .key = "retry_delay", .text = "10s"});
    }
  }

  Stage make(const std::string& name, std::vector<Value> options) {
    Stage stage{.name = name, .sweep = read_sweep(options)};
    std::erase_if(options, is_experiment_option);
    const UserTemplate* source = template_for(options);
    part_.options = source == nullptr ? std::move(options) : blaming("command", [&] {
      return on_top_of(*source, std::move(options));
    });
    stage.spec = resolve_pattern(part_, defaults_, setting_.now, setting_.home);
    if (source != nullptr) {
      bind_template(*source, blueprint_.rows, name.empty(), stage, found_in_rows_);
    }
    if (is_experiment_ && (stage.spec.is_service || stage.spec.has_terminal)) {
      throw invalid(stage.spec.is_service ? "service" : "terminal",
                    fmt::format("a job of an experiment {}",
                                stage.spec.is_service ? "is no service" : "has no terminal"));
    }
    if (is_experiment_) {
      weigh(stage);
    }
    if (!blueprint_.is_literal) {
      try_filling(stage, of_rows_);
    }
    return stage;
  }

 private:
  /// Options are not all that a stage inherits: a template, the defaults and the folder count too.
  void weigh(const Stage& stage) {
    const Bulk job = bulk_of(stage.spec);
    const std::int64_t rows = std::min(size_of(blueprint_.rows), kMostJobsInAnExperiment);
    refuse_bulky_sweep(job, rows * std::min(size_of(stage.sweep), kMostJobsInAnExperiment));
    bulk_ += job;
    bulk_ += bulk_of_parameters(stage.sweep);
    refuse_bulky_stages(bulk_);
  }

  const UserTemplate* template_for(const std::vector<Value>& options) {
    const std::optional<TemplateName> wanted = user_template_in(options);
    if (!wanted) {
      return nullptr;
    }
    const std::pair key(wanted->name, wanted->version);
    if (!templates_.contains(key)) {
      templates_[key] = blaming(
          "template", [&] { return template_version(*wanted, setting_.templates, setting_.now); });
    }
    return &templates_.at(key);
  }

  const Setting& setting_;
  const Blueprint& blueprint_;
  Defaults defaults_;
  Submission part_;
  HardestValues of_rows_;
  bool is_experiment_;
  std::map<std::pair<std::string, int>, UserTemplate> templates_;
  std::set<const Parameter*> found_in_rows_;
  Bulk bulk_;
};

std::vector<Stage> make_stages(const Outline& outline, StageMaker& maker) {
  std::vector<Stage> stages;
  stages.reserve(outline.entries().size());
  for (const Outline::Entry& entry : outline.entries()) {
    std::vector<Value> options;
    for (const Value* option : entry.options) {
      options.push_back(*option);
    }
    try {
      stages.push_back(maker.make(entry.name, std::move(options)));
    } catch (const Error& failure) {
      // An option's own error has its place already.
      const std::string file = entry.place.substr(0, entry.place.rfind(':') + 1);
      if (!file.empty() && std::string_view(failure.what()).starts_with(file)) {
        throw;
      }
      throw Value{.key = entry.name, .place = entry.place}.error(failure.what());
    }
  }
  connect_stages(outline, stages);
  return stages;
}

void number_jobs(Blueprint& blueprint) {
  std::int64_t first = 0;
  for (Stage& stage : blueprint.stages) {
    stage.first = std::exchange(first, first + size_of(stage.sweep));
  }
  refuse_too_many(first * size_of(blueprint.rows));
}

Objective common_objective(const std::vector<Stage>& stages, bool is_experiment) {
  Objective common;
  for (const Stage& stage : stages) {
    const Objective& own = stage.spec.trial->objective;
    if (own.has_halving && (own.name.empty() || !is_experiment)) {
      throw invalid("halving", "--halving needs a sweep, and --minimize NAME or --maximize NAME");
    }
    if (common.name.empty()) {
      common = own;
    } else if (!own.name.empty() &&
               (own.name != common.name || own.is_maximized != common.is_maximized)) {
      throw invalid(
          fmt::format("{} is judged otherwise than the jobs before it, but an experiment "
                      "has one value to minimize or maximize",
                      stage.name));
    }
  }
  return common;
}

/// Moves what is said of the experiment itself out of the options of its jobs.
void take_own_options(std::vector<Value>& options, Drawing& drawing, bool has_entries, Time now) {
  const auto is_own = [&](const Value& option) {
    return is_dependency_key(option.name()) || (has_entries && option.name() == "name");
  };
  std::vector<Value> own;
  std::ranges::copy_if(options, std::back_inserter(own), [&](const Value& option) {
    return is_own(option) || option.name() == "name";
  });
  JobSpec whole;
  apply_options(whole, own, {.now = now});
  drawing.name = whole.name;
  drawing.rules.after = whole.terms->after;
  std::erase_if(options, is_own);
}

}  // namespace

bool needs_drawing(const std::vector<Value>& options) {
  const auto asks_for_growth = [](const Value& option) {
    return option.name() == "memory" && lower_case(option.text).ends_with("input");
  };
  return std::ranges::any_of(options, is_experiment_option) || user_template_in(options) ||
         std::ranges::any_of(options, asks_for_growth);
}

Drawing draw_up(const Submission& submission, const Setting& setting, bool is_experiment) {
  const std::vector<Value>& all = submission.options;
  const Value* list = find_option(all, "jobs");
  const Value* pipeline = find_option(all, "pipeline");
  if (list != nullptr && pipeline != nullptr) {
    throw pipeline->error("give `jobs` or `pipeline`, and not both");
  }
  Drawing drawing;
  Blueprint& blueprint = drawing.blueprint;
  apply_rules(drawing.rules, all, setting.now);
  blueprint.rows = read_sweep(all);
  const Value* literal = find_option(all, "literal");
  blueprint.is_literal = literal != nullptr && literal->parse(parse_boolean);
  if (submission.source) {
    blueprint.input_sizes = submission.source->input_sizes;
  }

  std::vector<Value> common;
  std::ranges::copy_if(all, std::back_inserter(common), std::not_fn(is_experiment_option));
  const Value* entries = pipeline != nullptr ? pipeline : list;
  if (is_experiment) {
    take_own_options(common, drawing, entries != nullptr, setting.now);
  }
  StageMaker maker(submission, setting, blueprint, is_experiment);
  if (entries == nullptr) {
    blueprint.stages.push_back(maker.make("", std::move(common)));
    refuse_inputs_from_jobs(blueprint.stages.front().spec);
  } else {
    blueprint.kind = pipeline != nullptr ? ExperimentKind::pipeline : ExperimentKind::list;
    blueprint.stages = make_stages(Outline(*entries, common, pipeline != nullptr), maker);
  }
  drop_secrets(blueprint.rows, blueprint.stages);
  number_jobs(blueprint);
  drawing.objective = common_objective(blueprint.stages, is_experiment);
  if (drawing.name.empty() && entries == nullptr) {
    drawing.name = blueprint.stages.front().spec.name;
  }
  return drawing;
}

std::vector<Place> unmeasured_inputs(const Blueprint& blueprint) {
  std::set<std::string> seen;
  std::vector<Place> places;
  const auto grows = [](const Stage& stage) { return stage.spec.terms->memory_growth.has_value(); };
  const std::int64_t size = std::ranges::any_of(blueprint.stages, grows) ? blueprint.size() : 0;
  for (std::int64_t number = 0; number < size; ++number) {
    if (!grows(blueprint.stages[blueprint.position_of(number).stage])) {
      continue;
    }
    const JobSpec spec = member_inputs(blueprint, number);
    for (const Input& input : spec.routine->inputs) {
      if (input.stage.empty() && !input.size && seen.insert(name_of(input.place)).second) {
        places.push_back(input.place);
      }
    }
    if (places.size() > kMostInputsMeasured) {
      throw invalid(
          fmt::format("memory can grow with at most {} different inputs in one experiment",
                      kMostInputsMeasured));
    }
  }
  return places;
}

}  // namespace corq::spec
