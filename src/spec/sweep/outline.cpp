#include "spec/sweep/outline.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "spec/job_options.h"
#include "spec/sweep/experiment_options.h"
#include "spec/text.h"

namespace corq::spec {
namespace {

constexpr std::size_t kLongestName = 64;
constexpr std::size_t kMostEntries = 50'000;
constexpr std::size_t kMostNamesSuggested = 20;

Bulk bulk_handed_down(const Outline::Entry& entry) {
  Bulk bulk;
  for (const Value* option : entry.options) {
    bulk += bulk_of(*option);
  }
  for (const Outline::Link& link : entry.links) {
    bulk += bulk_of(*link.value);
  }
  return bulk;
}

/// It names a folder, and stands before the dot of JOB.OUTPUT.
bool is_plain_name(std::string_view name) {
  const auto is_allowed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '-';
  };
  return !name.empty() && name.size() <= kLongestName && std::ranges::all_of(name, is_allowed);
}

const std::vector<std::string_view>& entry_keys() {
  static const std::vector<std::string_view> kKeys = [] {
    std::vector<std::string_view> keys = submission_keys();
    keys.emplace_back("when");
    return keys;
  }();
  return kKeys;
}

bool says_what_runs(const Value& option) {
  const std::string key = option.name();
  return key == "command" || key == "tasks" || key == "template";
}

void refuse_misplaced(const Value& option, bool is_nested_pipeline) {
  const std::string key = option.name();
  const ExperimentOption* known = find_experiment_option(option);
  if (key == "team" || key == "literal" || key == "like" || key == "hold" ||
      key == "after_failure" || key == "after_start" ||
      (known != nullptr && known->apply_to_rules != nullptr)) {
    throw option.error("this is for the whole experiment; put it at the top of the file");
  }
  if (is_nested_pipeline && known != nullptr && known->apply_to_sweep != nullptr &&
      size_of(read_sweep({option})) > 1) {
    throw option.error(
        "a nested pipeline runs once; put the sweep on its jobs, or at the top of the file");
  }
}

/// A lone string or list is the command.
std::vector<Value> options_of(const Value& entry) {
  if (entry.kind == Value::Kind::map) {
    return options_in(entry, entry_keys());
  }
  Value command = entry;
  command.key = "command";
  return {command};
}

}  // namespace

Outline::Outline(const Value& entries, const std::vector<Value>& inherited, bool is_pipeline)
    : is_pipeline_(is_pipeline) {
  Entry whole;
  for (const Value& option : inherited) {
    whole.options.push_back(keep(option));
  }
  add_all(entries, whole);
}

void Outline::add_all(const Value& entries, const Entry& around) {
  if (entries.kind == Value::Kind::text) {
    throw entries.error("the server reads no file; send the entries themselves");
  }
  if (entries.items.empty()) {
    throw entries.error("there are no jobs in it");
  }
  inherited_ += bulk_handed_down(around).times(std::min(entries.items.size(), kMostEntries));
  try {
    refuse_bulky_stages(inherited_);
  } catch (const Error& refusal) {
    throw entries.error(refusal.what());
  }
  for (std::size_t position = 0; position < entries.items.size(); ++position) {
    add(entries.items[position], position, around);
  }
}

std::string Outline::path_for(const Value& value, std::size_t position, const Entry& around) const {
  const Value* named = value.kind == Value::Kind::map ? find_option(value.items, "name") : nullptr;
  const std::string name = value.key.empty() && named != nullptr ? named->as_text() : value.key;
  const std::string prefix = around.name.empty() ? "" : around.name + '/';
  if (is_plain_name(name) && !spans_.contains(prefix + name)) {
    return prefix + name;
  }
  if (!is_pipeline_) {
    return fmt::format("{}@{}", prefix, position);
  }
  throw Value{.place = value.place}.error(
      is_plain_name(name)
          ? fmt::format("there are two jobs named {}{}", prefix, name)
          : fmt::format("a job in a pipeline needs a name of up to {} letters, digits, - or _{}",
                        kLongestName,
                        name.empty() ? "" : ", which " + in_quotes(name) + " is not"));
}

void Outline::add(const Value& value, std::size_t position, const Entry& around) {
  if (entries_.size() == kMostEntries) {
    throw value.error(
        fmt::format("there are more than {} entries; for many jobs of one kind, use "
                    "`array` or `params`",
                    kMostEntries));
  }
  Entry entry{path_for(value, position, around), around.name, value.place, around.options,
              around.links};
  std::vector<Value> own = options_of(value);
  std::erase_if(own, [](const Value& option) { return option.is_null(); });
  const Value* nested = find_option(own, has_option(own, "jobs") ? "jobs" : "pipeline");
  if (std::ranges::any_of(own, says_what_runs)) {
    std::erase_if(entry.options, [](const Value* option) { return says_what_runs(*option); });
  }
  if (!value.key.empty() || is_pipeline_) {
    entry.options.push_back(keep({.kind = Value::Kind::text, .key = "name", .text = entry.name}));
  }
  for (const Value& option : own) {
    refuse_misplaced(option, nested != nullptr);
    const std::string key = option.name();
    if (key == "after" || key == "after_any" || key == "when") {
      entry.links.push_back({keep(option), entry.scope});
    } else if (&option != nested && !(key == "name" && is_pipeline_ && value.key.empty())) {
      entry.options.push_back(keep(option));
    }
  }

  const std::size_t first = entries_.size();
  if (nested != nullptr) {
    add_all(*nested, entry);
  } else {
    entries_.push_back(entry);
  }
  spans_[entry.name] = {first, entries_.size()};
}

Outline::Span Outline::find(const std::string& name, std::string scope, const Value& where) const {
  while (true) {
    if (const auto found = spans_.find(scope.empty() ? name : fmt::format("{}/{}", scope, name));
        found != spans_.end()) {
      return found->second;
    }
    if (scope.empty()) {
      break;
    }
    const std::size_t slash = scope.rfind('/');
    scope.resize(slash == std::string::npos ? 0 : slash);
  }
  std::vector<std::string_view> names;
  std::ranges::transform(entries_, std::back_inserter(names), &Entry::name);
  throw where.error(fmt::format("there is no job named {}{}", in_quotes(name),
                                names.size() > kMostNamesSuggested ? "" : suggestion(name, names)));
}

}  // namespace corq::spec
