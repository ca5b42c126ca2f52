#include "spec/job_templates.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/field_error.h"
#include "spec/job_options.h"

namespace corq::spec {
namespace {

std::vector<Value> options_of(const Template& source) {
  const Value file = read_yaml(std::string(source.job), fmt::format("template {}", source.name));
  return file.as_record(option_keys());
}

}  // namespace

const Template* find_template(std::string_view name) {
  const auto all = builtin_templates();
  const auto found = std::ranges::find(all, name, &Template::name);
  return found == all.end() ? nullptr : &*found;
}

const Template* template_in(const std::vector<Value>& options) {
  JobSpec asked;
  if (const Value* name = find_option(options, "template")) {
    apply_options(asked, {*name}, {});
  }
  return find_template(asked.template_name);
}

std::vector<Value> with_template(const std::vector<Value>& options) {
  const Template* source = template_in(options);
  if (source == nullptr) {
    return options;
  }
  std::vector<Value> all = options_of(*source);
  Value command = *find_option(all, "command");
  if (const Value* arguments = find_option(options, "command")) {
    if (arguments->kind != Value::Kind::list) {
      throw FieldError("command",
                       arguments->error("with a template, this is a list of further arguments"));
    }
    command.items.insert(command.items.end(), arguments->items.begin(), arguments->items.end());
  }
  all.insert(all.end(), options.begin(), options.end());
  all.push_back(std::move(command));
  return all;
}

std::vector<std::string> own_arguments(const JobSpec& spec) {
  const Template* source = find_template(spec.template_name);
  if (source == nullptr) {
    return spec.command;
  }
  const auto length = std::ssize(find_option(options_of(*source), "command")->items);
  return {spec.command.begin() + std::min(length, std::ssize(spec.command)), spec.command.end()};
}

}  // namespace corq::spec
