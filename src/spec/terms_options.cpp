#include "spec/terms_options.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "model/findings.h"
#include "model/format.h"
#include "spec/csv/rows.h"
#include "spec/occasions.h"
#include "spec/option_values.h"
#include "spec/quantities.h"
#include "spec/slurm/batch_option.h"
#include "spec/sweep/axes.h"
#include "spec/sweep/placeholders.h"
#include "spec/text.h"
#include "spec/usage_options.h"
#include "spec/work_json.h"

namespace corq::spec {
namespace {

constexpr std::size_t kMostDependencies = 1000;
constexpr std::size_t kLongestSecret = 64 * kKibibyte;
constexpr int kLargestCount = 1'000'000;

template <Awaited kAwaited>
void apply_after(JobSpec& spec, const Value& value, const Context& /*context*/) {
  std::vector<Dependency>& after = spec.terms.edit().after;
  const auto add_each = [&](std::string_view list) {
    for (const std::string_view id : split(list, ',')) {
      const Dependency dependency{parse_subject(id), kAwaited};
      if (std::ranges::count(after, dependency) == 0) {
        after.push_back(dependency);
      }
      if (after.size() > kMostDependencies) {
        throw invalid(fmt::format("a job waits for at most {} others; wait for their experiment",
                                  kMostDependencies));
      }
    }
  };
  if (value.kind == Value::Kind::text) {
    value.parse(add_each);
    return;
  }
  for (const Value& item : value.as_list()) {
    item.parse(add_each);
  }
}

template <Awaited kAwaited>
Json show_after(const JobSpec& spec) {
  Json list = Json::array();
  for (const Dependency& dependency : spec.terms->after) {
    if (dependency.awaited == kAwaited) {
      list.push_back(encode(dependency.on));
    }
  }
  return list;
}

/// No error quotes a value.
void apply_secrets(JobSpec& spec, const Value& value, const Context& /*context*/) {
  const auto lacks_a_value = [](const Value& item) {
    return item.text.find('=') == std::string::npos;
  };
  if (value.kind != Value::Kind::map &&
      (value.items.empty() ? lacks_a_value(value)
                           : std::ranges::any_of(value.items, lacks_a_value))) {
    throw value.error("expected NAME=VALUE");
  }
  for (const Value& secret : params_in(value)) {
    const std::string& name = secret.key;
    if (as_param_name(name) != lower_case(name)) {
      throw value.error("a secret's name is that of a variable, such as HF_TOKEN");
    }
    if (secret.text.empty() || secret.text.size() > kLongestSecret || !is_utf8(secret.text) ||
        secret.text.find('\0') != std::string::npos) {
      throw secret.error(fmt::format("a secret is UTF-8 text of 1 to {} bytes", kLongestSecret));
    }
    spec.terms.edit().secrets[name] = secret.text;
  }
}

template <bool kIsMaximized>
void apply_objective(JobSpec& spec, const Value& value, const Context& /*context*/) {
  constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyz0123456789_.-/";
  const std::string name(trimmed(value.as_text()));
  if (name.empty() || lower_case(name).find_first_not_of(kLetters) != std::string::npos) {
    throw value.error(in_quotes(name) + " is not a name that `corq report` takes, such as loss");
  }
  Objective& objective = spec.trial.edit().objective;
  objective.name = name;
  objective.is_maximized = kIsMaximized;
}

template <bool kIsMaximized>
Json show_objective(const JobSpec& spec) {
  const Objective& objective = spec.trial->objective;
  return objective.name.empty() || objective.is_maximized != kIsMaximized ? Json()
                                                                          : Json(objective.name);
}

constexpr auto kOptions = std::to_array<Option>({
    {"project", "NAME", "The project that `corq usage` counts it for",
     [](JobSpec& spec, const Value& value, const Context&) {
       spec.terms.edit().project = value.parse(parse_project);
     },
     [](const JobSpec& spec) {
       return Json(spec.terms->project.empty() ? "none" : spec.terms->project);
     }},
    {"notify", "EVENTS", "Send a message on these, such as start,fail,end; or all, or none",
     [](JobSpec& spec, const Value& value, const Context&) {
       spec.terms.edit().notify = read_occasions(value);
     },
     [](const JobSpec& spec) {
       return spec.terms->notify ? Json(format_occasions(*spec.terms->notify)) : Json();
     }},
    {"after", "ID", "Wait until this job or experiment has succeeded; may be repeated",
     apply_after<Awaited::success>, show_after<Awaited::success>},
    {"after_any", "ID", "Wait until it has ended in any way; may be repeated",
     apply_after<Awaited::end>, show_after<Awaited::end>},
    {"after_failure", "ID", "Wait until it has ended without success; may be repeated",
     apply_after<Awaited::failure>, show_after<Awaited::failure>},
    {"after_start", "ID", "Wait until it runs; may be repeated", apply_after<Awaited::start>,
     show_after<Awaited::start>},
    {"hold", "", "Queue it as paused, until `corq resume`",
     [](JobSpec& spec, const Value& value, const Context&) {
       spec.terms.edit().asks_for_hold = value.parse(parse_boolean);
     },
     [](const JobSpec& spec) { return encode(spec.terms->asks_for_hold); }},
    {"slurm", "", "",
     [](JobSpec& spec, const Value& value, const Context&) {
       spec.batch = SharedBatch(parse_batch(value));
     },
     [](const JobSpec& spec) { return spec.batch ? batch_as_json(*spec.batch) : Json(); }},
    {"resource", "NAME=N", "Hold N of something that the config counts, such as licence=2",
     [](JobSpec& spec, const Value& value, const Context&) {
       change_counts(spec.terms.edit().counted, value);
     },
     [](const JobSpec& spec) { return encode_map(spec.terms->counted); }},
    {"secret", "NAME[=VALUE]", "Set a variable that corq never shows; alone, NAME takes yours",
     apply_secrets, [](const JobSpec& spec) { return encode_map(spec.terms->secrets); }},
    {"minimize", "NAME", "The best job is the one that reports the least of this value",
     apply_objective<false>, show_objective<false>},
    {"maximize", "NAME", "Likewise, the most", apply_objective<true>, show_objective<true>},
    {"halving", "", "Stop the trials that are behind at steps 1, 3, 9 and so on",
     [](JobSpec& spec, const Value& value, const Context&) {
       spec.trial.edit().objective.has_halving = value.parse(parse_boolean);
     },
     [](const JobSpec& spec) { return encode(spec.trial->objective.has_halving); }},
    {"halving_start", "STEP", "The step of the first comparison (default 1)",
     [](JobSpec& spec, const Value& value, const Context&) {
       spec.trial.edit().objective.first_step = integer_of(value, 1, INT32_MAX);
     },
     [](const JobSpec& spec) { return encode(spec.trial->objective.first_step); }},
    {"halving_factor", "N", "One trial in N goes on, for N times as many steps (default 3)",
     [](JobSpec& spec, const Value& value, const Context&) {
       spec.trial.edit().objective.factor = static_cast<int>(integer_of(value, 2, kLargestCount));
     },
     [](const JobSpec& spec) { return encode(spec.trial->objective.factor); }},
});

}  // namespace

std::span<const Option> terms_options() {
  return kOptions;
}

Subject parse_subject(std::string_view text) {
  return lower_case(trimmed(text)).starts_with('e') ? Subject::of(parse_experiment_id(text))
                                                    : Subject::of(parse_job_id(text));
}

ExperimentId parse_experiment_id(std::string_view text) {
  const std::string id = lower_case(trimmed(text));
  constexpr std::size_t kMostDigits = 18;
  if (id.size() < 2 || id.size() > kMostDigits || !id.starts_with('e') ||
      id.find_first_not_of("0123456789", 1) != std::string::npos) {
    throw invalid(in_quotes(text) +
                  " is not an experiment's id; `corq experiments --all` lists them");
  }
  return ExperimentId{std::stoll(id.substr(1))};
}

void change_counts(Counts& counts, const Value& value) {
  for (const Value& entry : params_in(value)) {
    const std::optional<std::string> name = as_param_name(entry.key);
    if (!name) {
      throw value.error(in_quotes(entry.key) + " is not a resource's name, such as licence");
    }
    if (name->starts_with("gpu") || *name == "cpus" || *name == "mem" || *name == "memory") {
      throw value.error(
          fmt::format("{} is no counted resource; use `gpus`, `cpus` or `memory`", *name));
    }
    counts[*name] = static_cast<int>(integer_of(entry, 0, kLargestCount));
  }
  std::erase_if(counts, [](const auto& entry) { return entry.second == 0; });
}

std::optional<Growth> parse_growth(std::string_view text) {
  std::string formula = lower_case(text);
  std::erase(formula, ' ');
  if (formula.find("input") == std::string::npos) {
    return std::nullopt;
  }
  const std::size_t plus = formula.find('+');
  const std::size_t begin = plus == std::string::npos ? 0 : plus + 1;
  const std::size_t end = std::min(formula.find_first_of("x*\xc3", begin), formula.find("input"));
  const std::optional<double> factor =
      end <= begin ? std::optional(1.0) : number_in(formula.substr(begin, end - begin));
  if (!formula.ends_with("input") || end < begin || factor.value_or(0) <= 0 ||
      factor > kLargestCount) {
    throw invalid(in_quotes(text) + " is not a size that grows, such as 512M + 2.5 x input");
  }
  return Growth{begin == 0 ? Bytes() : parse_size(formula.substr(0, plus)),
                std::llround(*factor * kThousandths)};
}

std::string format_growth(const Growth& growth) {
  return fmt::format("{}{} x input", growth.base == Bytes() ? "" : exact_size(growth.base) + " + ",
                     format_thousandths(growth.thousandths));
}

}  // namespace corq::spec
