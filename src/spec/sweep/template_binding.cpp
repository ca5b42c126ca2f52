#include "spec/sweep/template_binding.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/field_error.h"
#include "spec/sweep/placeholders.h"
#include "spec/text.h"

namespace corq::spec {
namespace {

void refuse_unknown(const UserTemplate& source, const Sweep& sweep) {
  std::vector<std::string_view> known;
  std::ranges::transform(source.parameters, std::back_inserter(known), &Parameter::name);
  for (const auto& [name, value] : params_at(sweep, 0)) {
    if (std::ranges::count(known, name) == 0) {
      throw invalid("param",
                    fmt::format("template {} has no parameter {}{}", source.name, in_quotes(name),
                                known.empty() ? "" : suggestion(name, known)));
    }
  }
}

void check_axis(const Parameter& parameter, const Axis& axis) {
  if (axis.is_random()) {
    if (parameter.type == ParameterType::integer || !parameter.choices.empty()) {
      throw invalid(fmt::format(
          "{} takes no fractions; draw it from a list or a range such as 1..9", parameter.name));
    }
    parameter.check(fmt::format("{}", axis.low));
    parameter.check(fmt::format("{}", axis.high));
  } else if (axis.kind == AxisKind::range) {
    // Between its ends, only a list of choices can be missed, and then among the first few.
    const std::int64_t few = std::min(axis.range.count, std::ssize(parameter.choices) + 1);
    for (std::int64_t position = 0; position < few; ++position) {
      parameter.check(value_at(axis.range, position));
    }
    parameter.check(value_at(axis.range, axis.range.count - 1));
  }
  for (const std::string& value : axis.values) {
    parameter.check(value);
  }
}

/// False if the sweep does not have it.
bool check_in(const Sweep& sweep, const Parameter& parameter) {
  if (const auto axis = std::ranges::find(sweep.axes, parameter.name, &Axis::name);
      axis != sweep.axes.end()) {
    check_axis(parameter, *axis);
    return true;
  }
  const auto column = std::ranges::find(sweep.columns, parameter.name);
  if (column == sweep.columns.end()) {
    return false;
  }
  for (auto at = static_cast<std::size_t>(column - sweep.columns.begin()); at < sweep.cells.size();
       at += sweep.columns.size()) {
    parameter.check(sweep.cells[at]);
  }
  return true;
}

std::optional<std::string> secret_in(const Sweep& sweep, const std::string& name) {
  const auto axis = std::ranges::find(sweep.axes, name, &Axis::name);
  if (axis == sweep.axes.end() && std::ranges::count(sweep.columns, name) == 0) {
    return std::nullopt;
  }
  if (axis == sweep.axes.end() || axis->values.size() != 1) {
    throw invalid(
        fmt::format("{0} is a secret, which has one value; give it with --secret {0}", name));
  }
  return axis->values.front();
}

/// False if it was not given.
bool take_secret(const std::string& name, const Sweep& rows, Stage& stage) {
  std::map<std::string, std::string>& secrets = stage.spec.terms.edit().secrets;
  std::optional<std::string> value = secret_in(rows, name);
  for (const auto& [variable, content] : secrets) {
    value = lower_case(variable) == name ? content : value;
  }
  if (std::optional<std::string> own = secret_in(stage.sweep, name)) {
    value = std::move(own);
  }
  std::erase_if(stage.sweep.axes, [&](const Axis& axis) { return axis.name == name; });
  if (value) {
    secrets[variable_for(name)] = *value;
  }
  return value.has_value();
}

}  // namespace

void bind_template(const UserTemplate& source, const Sweep& rows, bool is_alone, Stage& stage,
                   std::set<const Parameter*>& found_in_rows) {
  const auto check_in_rows = [&](const Parameter& parameter) {
    if (!found_in_rows.contains(&parameter) && check_in(rows, parameter)) {
      found_in_rows.insert(&parameter);
    }
    return found_in_rows.contains(&parameter);
  };
  refuse_unknown(source, stage.sweep);
  if (is_alone) {
    refuse_unknown(source, rows);
  }
  stage.spec.terms.edit().template_version = source.version;
  stage.spec.terms.edit().errors = source.errors;
  for (const Parameter& parameter : source.parameters) {
    const bool is_secret = parameter.type == ParameterType::secret;
    const std::string field = "param." + parameter.name;
    const bool is_given = blaming(field, [&] {
      return is_secret ? take_secret(parameter.name, rows, stage)
                       : check_in(stage.sweep, parameter) || check_in_rows(parameter);
    });
    if (is_given) {
      continue;
    }
    if (!parameter.fallback) {
      throw invalid(
          field, fmt::format("template {0} needs the parameter {1}; give it with --{2} {1}=VALUE",
                             source.name, parameter.name, is_secret ? "secret" : "param"));
    }
    stage.sweep.axes.push_back({.name = parameter.name, .values = {*parameter.fallback}});
  }
}

void drop_secrets(Sweep& rows, const std::vector<Stage>& stages) {
  std::erase_if(rows.axes, [&](const Axis& axis) {
    return axis.values.size() == 1 && std::ranges::any_of(stages, [&](const Stage& stage) {
             return stage.spec.terms->secrets.contains(variable_for(axis.name));
           });
  });
}

}  // namespace corq::spec
