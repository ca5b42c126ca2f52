#include "spec/job_options.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "model/field_error.h"
#include "spec/basic_options.h"
#include "spec/dependency_keys.h"
#include "spec/job_json.h"
#include "spec/job_templates.h"
#include "spec/option_values.h"
#include "spec/routine_options.h"
#include "spec/terms_options.h"
#include "spec/text.h"

namespace corq::spec {
namespace {

const Option& option_for(const Value& value) {
  const auto option = std::ranges::find(job_options(), value.name(), &Option::key);
  if (option == job_options().end()) {
    throw value.error("not an option of a job");
  }
  return *option;
}

bool adds_up(const Option& option) {
  return option.key == "mount" || option.key == "node_selector" || option.key == "port";
}

/// Options that add up go as they were written, since a `none` among them removes entries that only
/// the server knows of.
void add_as_written(Json& list, const Value& value) {
  if (value.items.empty()) {
    list.push_back(value.kind == Value::Kind::text ? value.text : "none");
  }
  for (const Value& item : value.items) {
    list.push_back(value.kind == Value::Kind::map ? item.key + '=' + item.text : item.text);
  }
}

}  // namespace

std::vector<std::string> parse_command(const Value& value) {
  std::vector<std::string> command;
  if (value.kind == Value::Kind::list) {
    for (const Value& word : value.items) {
      command.push_back(argument_of(word));
    }
  } else if (const std::string script = argument_of(value); !trimmed(script).empty()) {
    command = {"sh", "-c", script};
  }
  if (command.empty() || command.front().empty()) {
    throw value.error("the command is empty");
  }
  return command;
}

std::span<const Option> job_options() {
  static const std::vector<Option> kAll = [] {
    std::vector<Option> all;
    std::ranges::copy(basic_options(), std::back_inserter(all));
    std::ranges::copy(routine_options(), std::back_inserter(all));
    std::ranges::copy(terms_options(), std::back_inserter(all));
    return all;
  }();
  return kAll;
}

std::vector<std::string_view> option_keys() {
  std::vector<std::string_view> keys(job_options().size());
  std::ranges::transform(job_options(), keys.begin(), &Option::key);
  return keys;
}

void apply_options(JobSpec& spec, const std::vector<Value>& options, const Context& context) {
  for (const Value& value : options) {
    if (!value.is_null()) {
      blaming(value.name(), [&] { option_for(value).apply(spec, value, context); });
    }
  }
}

bool is_fixed_at_submission(std::string_view key) {
  constexpr auto kFixed = std::to_array<std::string_view>(
      {"command", "roles", "snapshot", "snapshot_limit", "template", "terminal", "port", "service",
       "minimize", "maximize", "halving", "halving_start", "halving_factor"});
  return std::ranges::count(kFixed, key) > 0 || is_for_one_submission(key) ||
         std::ranges::count(routine_options(), key, &Option::key) > 0;
}

const Value* find_option(const std::vector<Value>& options, std::string_view key) {
  const auto found = std::find_if(options.rbegin(), options.rend(), [&](const Value& value) {
    return !value.is_null() && value.name() == key;
  });
  return found == options.rend() ? nullptr : &*found;
}

bool has_option(const std::vector<Value>& options, std::string_view key) {
  return find_option(options, key) != nullptr;
}

std::vector<Value> options_in(const Value& file, std::vector<std::string_view> keys) {
  keys.emplace_back("resources");
  std::vector<Value> options;
  for (const Value& member : file.as_record(keys)) {
    if (member.name() != "resources") {
      options.push_back(member);
      continue;
    }
    for (const Value& need : member.as_map()) {
      const bool is_option =
          need.name() == "gpus" || need.name() == "cpus" || need.name() == "memory";
      options.push_back(is_option ? need
                                  : Value{Value::Kind::map, "resource", need.place, "", {need}});
    }
  }
  return options;
}

Json portable_options(const std::vector<Value>& options, const Context& context) {
  // Only the server knows the limit that "+1h" adds to; any will do to check it.
  JobSpec spec{.time_limit = Duration(1)};
  Json json = Json::object();
  for (const Value& value : options) {
    if (!value.is_null()) {
      const Option& option = option_for(value);
      option.apply(spec, value, context);
      Json& portable = json[std::string(option.key)];
      if (adds_up(option)) {
        add_as_written(portable, value);
      } else {
        // Only the server knows which version of a template is meant.
        const bool is_as_written = is_relative_time(value) || option.key == "template";
        portable = is_as_written ? Json(value.text) : option.show(spec);
      }
    }
  }
  return json;
}

Json show_options(const JobSpec& spec) {
  Json json = Json::object();
  for (const Option& option : job_options()) {
    json[std::string(option.key)] = option.show(spec);
  }
  // These flags add to `inputs` and `outputs`.
  json.erase("input");
  json.erase("output_file");
  if (!spec.routine->tasks.empty()) {
    json["command"] = nullptr;
  } else if (!spec.template_name.empty()) {
    const std::vector<std::string> arguments = own_arguments(spec);
    json["command"] = arguments.empty() ? Json() : encode(arguments);
  }
  return json;
}

std::string describe_changes(const JobSpec& before, const JobSpec& after) {
  std::vector<std::string> changes;
  for (const Option& option : job_options()) {
    const Json value = option.show(after);
    if (value == option.show(before)) {
      continue;
    }
    if (value.is_structured()) {
      changes.push_back(fmt::format("new {}", option.key));
    } else {
      changes.push_back(fmt::format(
          "{} {}", option.key, value.is_string() ? value.get<std::string>() : dump_json(value)));
    }
  }
  return fmt::format("{}", fmt::join(changes, ", "));
}

std::string absolute_path(const std::string& path, const Context& context) {
  const bool is_in_home = path == "~" || path.starts_with("~/");
  const auto joined =
      std::filesystem::path(context.folder) / (is_in_home ? context.home + path.substr(1) : path);
  // ".." stays, since after a symbolic link only the file system knows where it leads.
  std::filesystem::path result;
  for (const auto& part : joined) {
    if (!part.empty() && part != ".") {
      result /= part;
    }
  }
  return result;
}

}  // namespace corq::spec
