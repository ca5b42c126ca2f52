#include "spec/sweep/placeholders.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "model/error.h"
#include "spec/sweep/script.h"
#include "spec/text.h"

namespace corq::spec {
namespace {

constexpr std::size_t kLongestParamName = 64;
constexpr std::size_t kLongestJobName = 256;
constexpr std::ptrdiff_t kMostShellOptions = 64;

bool is_left_to_executor(const std::string& name) {
  return name == "id" || name == "attempt" || name == "rank";
}

bool is_shell(std::string_view program) {
  constexpr std::array<std::string_view, 6> kShells{"sh", "bash", "dash", "ash", "ksh", "zsh"};
  return std::ranges::count(kShells, program.substr(program.rfind('/') + 1)) > 0;
}

using Word = std::vector<std::string>::iterator;

/// The word that this shell would run, as in `bash -o pipefail -ec SCRIPT`.
Word script_of(Word shell, Word end) {
  bool takes_script = false;
  for (auto word = shell + 1; word != end && word - shell <= kMostShellOptions; ++word) {
    if (word->find_first_of("-+") != 0) {
      return takes_script ? word : end;
    }
    if (*word == "--" || *word == "-") {
      return takes_script ? word + 1 : end;
    }
    const bool is_long = word->starts_with("--");
    takes_script = takes_script || (!is_long && word->find('c') != std::string::npos);
    const bool takes_value = is_long ? *word == "--rcfile" || *word == "--init-file"
                                     : word->find_first_of("oO") != std::string::npos;
    if (takes_value && ++word == end) {
      break;
    }
  }
  return end;
}

/// Any word may be the shell, as in `docker run bash bash -c SCRIPT`.
Word script_in(std::vector<std::string>& command) {
  for (auto word = command.begin(); word != command.end(); ++word) {
    if (const auto script = is_shell(*word) ? script_of(word, command.end()) : command.end();
        script != command.end()) {
      return script;
    }
  }
  return command.end();
}

void fill_routine(Routine& routine, const Lookup& lookup) {
  for (std::vector<Step>* steps : {&routine.pre, &routine.tasks, &routine.post}) {
    for (Step& step : *steps) {
      fill_command(step.command, lookup);
    }
  }
  for (Input& input : routine.inputs) {
    input.place.path = fill_text(input.place.path, lookup);
  }
  for (Output& output : routine.outputs) {
    output.glob = fill_text(output.glob, lookup);
  }
}

}  // namespace

std::optional<std::string> as_param_name(std::string_view text) {
  constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyz_";
  std::string name = lower_case(trimmed(text));
  if (name.size() > kLongestParamName || name.find_first_of(kLetters) != 0) {
    return std::nullopt;
  }
  std::ranges::replace_if(
      name, [](char letter) { return letter == '-' || letter == '.' || letter == ' '; }, '_');
  const bool is_plain =
      name.find_first_not_of(std::string(kLetters) + "0123456789") == std::string::npos;
  return is_plain ? std::optional(name) : std::nullopt;
}

std::string parse_param_name(std::string_view text) {
  const std::optional<std::string> name = as_param_name(text);
  if (!name) {
    throw invalid(fmt::format(
        "{} is not a parameter's name, which is a letter and up to {} letters, digits or _ - .",
        in_quotes(text), kLongestParamName - 1));
  }
  if (*name == "index") {
    throw invalid("corq fills in {{index}} itself; give the parameter another name");
  }
  return *name;
}

std::string variable_for(const std::string& param) {
  return param == "index" ? "CORQ_INDEX" : "CORQ_PARAM_" + upper_case(param);
}

std::optional<Placeholder> placeholder_at(std::string_view text) {
  if (!text.starts_with("{{")) {
    return std::nullopt;
  }
  const std::size_t end = text.substr(0, 2 * kLongestParamName).find("}}");
  if (end == std::string_view::npos) {
    return std::nullopt;
  }
  const std::optional<std::string> name = as_param_name(text.substr(2, end - 2));
  return name ? std::optional(Placeholder{*name, end + 2}) : std::nullopt;
}

std::string fill_text(std::string_view text, const Lookup& lookup) {
  std::string filled;
  while (!text.empty()) {
    const std::optional<Placeholder> found = placeholder_at(text);
    const std::optional<std::string> value = found ? lookup(found->name) : std::nullopt;
    const std::string_view plain = text.substr(0, text.find('{', 1));
    filled += value ? *value : plain;
    text.remove_prefix(value ? found->length : plain.size());
  }
  return filled;
}

void fill_command(std::vector<std::string>& command, const Lookup& lookup) {
  const auto script = script_in(command);
  for (auto word = command.begin(); word != command.end(); ++word) {
    *word = word == script ? fill_script(*word, lookup) : fill_text(*word, lookup);
  }
}

void fill_spec(JobSpec& spec, const Lookup& lookup) {
  spec.name = fill_text(spec.name, lookup);
  while (spec.name.size() > kLongestJobName || !is_utf8(spec.name)) {
    spec.name.resize(std::min(spec.name.size() - 1, kLongestJobName));
  }
  fill_command(spec.command, lookup);
  for (Role& role : spec.roles) {
    fill_command(role.command, lookup);
  }
  for (auto& [name, value] : spec.env) {
    value = fill_text(value, lookup);
  }
  spec.output = fill_text(spec.output, [&](const std::string& name) {
    return is_left_to_executor(name) ? std::optional("{{" + name + "}}") : lookup(name);
  });
  if (*spec.routine != Routine()) {
    fill_routine(spec.routine.edit(), lookup);
  }
}

void refuse_unfilled_output(const JobSpec& spec) {
  const std::string_view path = spec.output;
  for (std::size_t at = path.find("{{"); at != std::string::npos; at = path.find("{{", at + 2)) {
    const std::string_view rest = path.substr(at);
    if (!rest.starts_with("{{id}}") && !rest.starts_with("{{attempt}}") &&
        !rest.starts_with("{{rank}}")) {
      throw invalid("output: " + in_quotes(rest) +
                    " is not filled in; only {{id}}, {{attempt}} and {{rank}} are");
    }
  }
}

}  // namespace corq::spec
