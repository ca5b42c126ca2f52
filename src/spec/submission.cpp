#include "spec/submission.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/container_access.h"
#include "model/field_error.h"
#include "model/format.h"
#include "spec/job_json.h"
#include "spec/job_templates.h"
#include "spec/quantities.h"
#include "spec/routine_options.h"
#include "spec/slurm/batch_option.h"
#include "spec/sweep/expansion.h"
#include "spec/sweep/experiment_options.h"
#include "spec/sweep/placeholders.h"
#include "spec/written.h"

namespace corq::spec {
namespace {

constexpr unsigned kLargestUmask = 0777;

std::vector<std::string> entries_of(std::string_view block, char terminator) {
  std::vector<std::string> entries;
  while (!block.empty()) {
    const std::size_t end = std::min(block.find(terminator), block.size());
    entries.emplace_back(block.substr(0, end));
    block.remove_prefix(std::min(end + 1, block.size()));
  }
  return entries;
}

std::string without_parents_variables(const std::vector<std::string>& entries) {
  const std::string list_prefix = fmt::format("{}=", kOwnVariablesList);
  std::vector<std::string> dropped;
  for (const std::string& entry : entries) {
    if (entry.starts_with(list_prefix)) {
      dropped = entries_of(entry.substr(list_prefix.size()), ',');
      dropped.emplace_back(kOwnVariablesList);
    }
  }
  // It would be stored, and be read by whatever the job runs.
  dropped.emplace_back("CORQ_TOKEN");
  std::string block;
  for (const std::string& entry : entries) {
    if (std::ranges::find(dropped, entry.substr(0, entry.find('='))) == dropped.end()) {
      block.append(entry).push_back('\0');
    }
  }
  return block;
}

std::string read_environment(const Value& value) {
  std::vector<std::string> entries;
  for (const Value& item : value.kind == Value::Kind::map ? value.items : value.as_list()) {
    entries.push_back((item.key.empty() ? "" : item.key + '=') + item.as_bytes());
  }
  return without_parents_variables(entries);
}

std::string read_absolute_path(const Value& value) {
  std::string path = value.as_bytes();
  if (!path.starts_with('/')) {
    throw value.error("expected an absolute path");
  }
  return path;
}

void read_caller(const Value& value, Caller& caller) {
  for (const Value& member : value.as_record({"folder", "environment", "umask"})) {
    if (member.name() == "folder") {
      caller.folder = read_absolute_path(member);
    } else if (member.name() == "environment") {
      caller.environment = read_environment(member);
    } else {
      caller.umask = static_cast<unsigned>(member.parse(
          [](std::string_view text) { return parse_integer(text, 0, kLargestUmask); }));
    }
  }
}

Revision read_revision(const Value& value) {
  Revision revision;
  for (const Value& member : value.as_record({"commit", "changes", "dirty"})) {
    if (member.name() != "dirty" && !member.is_null()) {
      (member.name() == "commit" ? revision.commit : revision.changes) = member.as_text();
    }
  }
  return revision;
}

Source read_source(const Value& value) {
  Source source;
  for (const Value& member : value.as_record({"folder", "git", "snapshot_dir", "input_sizes"})) {
    if (member.is_null()) {
      continue;
    }
    if (member.name() == "git") {
      source.revision = read_revision(member);
    } else if (member.name() == "input_sizes") {
      for (const Value& size : member.as_map()) {
        source.input_sizes[size.key] = {
            size.parse([](std::string_view text) { return parse_integer(text, 0, INT64_MAX); })};
      }
    } else {
      (member.name() == "folder" ? source.folder : source.snapshot_dir) =
          read_absolute_path(member);
    }
  }
  return source;
}

/// Turns `resources`, as a job's JSON shows it, into options.
void add_resources(const Value& resources, std::vector<Value>& options) {
  std::string type;
  for (const Value& member : resources.as_map()) {
    if (member.name() == "gpu_type" && !member.is_null()) {
      type = member.as_text() + ':';
    }
  }
  for (Value member : resources.items) {
    if (member.is_null() || member.name() == "gpu_type") {
      continue;
    }
    if (member.name() == "gpus") {
      member.text.insert(0, type);
    } else if (member.name() == "memory") {
      member.text += 'B';
    } else if (member.name() != "cpus") {
      member = {.kind = Value::Kind::map, .key = "resource", .items = {member}};
    }
    options.push_back(std::move(member));
  }
}

/// A request may name its limits as a job file does, or as a job's JSON shows them.
void add_option(Value member, std::vector<Value>& options) {
  static const std::map<std::string, char> kUnits{
      {"time", 's'},          {"grace", 's'},        {"retry_delay", 's'},
      {"health_period", 's'}, {"health_start", 's'}, {"estimate", 's'},
      {"memory", 'B'},        {"shm", 'B'},          {"snapshot_limit", 'B'}};
  if (member.is_null()) {
    return;
  }
  if (member.name() == "resources") {
    add_resources(member, options);
    return;
  }
  const bool is_number = member.kind == Value::Kind::text &&
                         member.text.find_first_not_of(".0123456789") == std::string::npos;
  if (member.name() == "time_limit") {
    member.text = format_duration(member.parse(parse_seconds));
    member.key = "time";
  } else if (is_number && kUnits.contains(member.name())) {
    member.text += kUnits.at(member.name());
  }
  options.push_back(std::move(member));
}

std::int64_t scaled(std::int64_t per_gpu, Gpus gpus) {
  std::int64_t thousandths = 0;
  return __builtin_mul_overflow(per_gpu, gpus.value, &thousandths)
             ? std::numeric_limits<std::int64_t>::max()
             : thousandths / kThousandths;
}

void apply_per_gpu_defaults(Resources& need, const std::vector<Value>& options,
                            const Defaults& defaults) {
  if (need.gpus == Gpus{}) {
    return;
  }
  if (defaults.cpus_per_gpu && !has_option(options, "cpus")) {
    need.cpus = {std::max(scaled(defaults.cpus_per_gpu->value, need.gpus), std::int64_t{1})};
  }
  if (defaults.memory_per_gpu && !has_option(options, "memory")) {
    need.memory = {std::max(scaled(defaults.memory_per_gpu->value, need.gpus), kMebibyte)};
  }
}

/// A role that names its own GPUs gets the CPUs and memory that go with them.
void apply_per_gpu_defaults(JobSpec& spec, const std::vector<Value>& options,
                            const Defaults& defaults) {
  for (Role& role : spec.roles) {
    if (role.gpus) {
      Resources need = spec.resources;
      need.gpus = *role.gpus;
      apply_per_gpu_defaults(need, options, defaults);
      role.cpus = role.cpus.value_or(need.cpus);
      role.memory = role.memory ? role.memory : need.memory;
    }
  }
  apply_per_gpu_defaults(spec.resources, options, defaults);
}

/// The job's own command stands for it in listings, and serves the roles that have none.
void settle_command(JobSpec& spec) {
  if (!spec.routine->tasks.empty()) {
    spec.command = spec.routine->tasks.front().command;
  }
  if (!spec.command.empty()) {
    return;
  }
  if (spec.roles.empty()) {
    throw invalid("command", "the job has no command");
  }
  for (const Role& role : spec.roles) {
    if (role.command.empty()) {
      throw invalid("command",
                    fmt::format("the role {} has no command, and neither has the job", role.name));
    }
  }
  spec.command = spec.roles.front().command;
}

void refuse_two_counts(const JobSpec& spec) {
  if (spec.replicas > 1 && !spec.roles.empty()) {
    throw invalid("replicas", "a job with roles takes no `replicas`; give each role a `count`");
  }
}

void refuse_what_cannot_serve(const JobSpec& spec) {
  const std::string& checked = spec.health_check.port;
  if (!checked.empty() && !spec.is_service) {
    throw invalid("health_check", "--health-check is for services; add --service");
  }
  if (!checked.empty() && std::ranges::count(spec.ports, checked, &Port::name) == 0) {
    throw invalid(
        "port",
        fmt::format("the health check asks port {0}, which the job lacks; add --port {0}=PORT",
                    checked));
  }
  if (spec.is_service && (spec.has_terminal || !spec.roles.empty())) {
    throw invalid("service",
                  fmt::format("a service has no {}",
                              spec.has_terminal ? "terminal; `corq exec` opens one"
                                                : "roles, since its replicas are all alike"));
  }
}

/// In a cluster, nothing runs outside a container. The job's own mount of the home comes first.
void use_default_container(ContainerSpec& container, const Defaults& defaults) {
  if (!container.image.empty() || defaults.image.empty()) {
    return;
  }
  container.image = defaults.image;
  container.is_default = true;
  const std::string& home = defaults.home_workspace;
  if (!home.empty() && std::ranges::count(container.mounts, home, &Mount::workspace) == 0) {
    container.mounts.push_back({.workspace = home});
  }
}

/// Without an image, the defaults for containers do not apply, and to ask for more is a mistake.
void settle_container(JobSpec& spec, const std::vector<Value>& options, const Context& context) {
  if (!spec.container.image.empty() || spec.container == ContainerSpec()) {
    return;
  }
  JobSpec asked = spec;
  asked.container = {};
  apply_options(asked, options, context);
  const auto refuse = [](const std::string& option) {
    throw invalid(Value{.key = option}.name(),
                  fmt::format("--{} is for containers, and the job has no --image", option));
  };
  if (!asked.container.mounts.empty()) {
    refuse("mount");
  }
  if (asked.container.shm) {
    refuse("shm");
  }
  if (!asked.container.privileges.empty()) {
    refuse(format_privilege(*asked.container.privileges.begin()));
  }
  spec.container = {};
}

/// Those of the per-GPU defaults that `need` has kept to, and so goes on following.
Defaults defaults_followed_by(const Resources& need, const Defaults& defaults) {
  Resources derived = need;
  apply_per_gpu_defaults(derived, {}, defaults);
  const bool has_gpus = need.gpus > Gpus{};
  const bool cpus_follow = has_gpus ? derived.cpus == need.cpus : need.cpus == Resources().cpus;
  const bool memory_follows = has_gpus ? derived.memory == need.memory : !need.memory;
  return {.cpus_per_gpu = cpus_follow ? defaults.cpus_per_gpu : std::nullopt,
          .memory_per_gpu = memory_follows ? defaults.memory_per_gpu : std::nullopt};
}

/// Its value may stand in the command, which only that value masks.
void refuse_new_secret_parameter(const Variables& before, const Variables& after) {
  const auto is_changed = [&](const std::string& name) {
    return !after.contains(name) || !before.contains(name) || after.at(name) != before.at(name);
  };
  for (const Variables* secrets : {&before, &after}) {
    for (const auto& [name, value] : *secrets) {
      const bool is_parameter =
          name.starts_with(variable_for("")) || before.contains(variable_for(name));
      if (is_parameter && is_changed(name)) {
        throw invalid("a template's secret parameter is fixed at submission; submit a new job");
      }
    }
  }
}

}  // namespace

std::string write_submission(const Json& options, const Caller& caller, const Source& source) {
  Json body = options;
  body["source"] = ObjectWriter()("folder", source.folder)("git", source.revision)
                       .or_null("snapshot_dir", source.snapshot_dir)
                       .take();
  if (!source.input_sizes.empty()) {
    body["source"]["input_sizes"] = encode_map(source.input_sizes);
  }
  ObjectWriter about_caller;
  about_caller("folder", caller.folder)("umask", caller.umask);
  body["caller"] = about_caller("environment", entries_of(caller.environment, '\0')).take();
  return dump_json(body);
}

Submission read_submission(const Value& body, Caller fallback) {
  std::vector<std::string_view> known = submission_keys();
  known.insert(known.end(), {"resources", "time_limit", "caller", "source", "places"});
  const Value* all_places = find_option(body.as_record(known), "places");
  std::string_view places = all_places == nullptr ? std::string_view() : all_places->as_text();

  Submission submission{.caller = std::move(fallback)};
  for (const Value& member : body.items) {
    if (member.name() == "caller") {
      read_caller(member, submission.caller);
    } else if (member.name() == "source") {
      submission.source = read_source(member);
    } else if (member.name() != "places" && !member.is_null()) {
      add_option(member, submission.options);
      if (find_experiment_option(member) != nullptr) {
        restore_places(submission.options.back(), places);
      }
    }
  }
  return submission;
}

std::vector<Value> read_changes(const Value& body,
                                const std::vector<std::string_view>& further_keys) {
  std::vector<std::string_view> known = option_keys();
  known.insert(known.end(), {"resources", "time_limit"});
  known.insert(known.end(), further_keys.begin(), further_keys.end());
  std::vector<Value> changes;
  for (const Value& member : body.as_record(known)) {
    if (is_fixed_at_submission(member.name())) {
      throw member.error("this is fixed at submission; submit a new job");
    }
    add_option(member, changes);
  }
  return changes;
}

void refuse_inputs_from_jobs(const JobSpec& spec) {
  for (const Input& input : spec.routine->inputs) {
    if (!input.stage.empty()) {
      throw invalid(
          fmt::format("input {} is `from` another job, which needs a `pipeline`", input.name));
    }
  }
}

JobSpec resolve(const Submission& submission, const Defaults& defaults, Time now,
                const std::string& home) {
  JobSpec spec = resolve_pattern(submission, defaults, now, home);
  blaming("output", [&] { refuse_unfilled_output(spec); });
  refuse_inputs_from_jobs(spec);
  if (spec.trial->objective.has_halving) {
    throw invalid("halving", "--halving compares the jobs of a sweep; add --param or --array");
  }
  return spec;
}

JobSpec resolve_pattern(const Submission& submission, const Defaults& defaults, Time now,
                        const std::string& home) {
  const Context context{now, submission.caller.folder, home};
  JobSpec spec{.workdir = submission.caller.folder, .umask = submission.caller.umask};
  apply_options(spec, defaults.options, context);
  const std::vector<Value> options = with_template(submission.options);
  apply_options(spec, options, context);
  apply_per_gpu_defaults(spec, options, defaults);
  settle_command(spec);
  use_default_container(spec.container, defaults);
  settle_container(spec, submission.options, context);
  settle_routine(spec);
  settle_batch(spec);
  refuse_what_cannot_serve(spec);
  refuse_two_counts(spec);
  if (submission.source) {
    spec.revision = submission.source->revision;
    spec.snapshot_dir = spec.snapshot ? submission.source->snapshot_dir : "";
  }
  return spec;
}

JobSpec amend(JobSpec spec, const std::vector<Value>& changes, const Defaults& defaults, Time now,
              const std::string& home) {
  const Resources old_need = spec.resources;
  const std::string old_folder = spec.workdir;
  const bool was_plain = !names_image(spec);
  const Context context{now, old_folder, home};
  const Variables old_secrets = spec.terms->secrets;
  apply_options(spec, changes, context);
  refuse_new_secret_parameter(old_secrets, spec.terms->secrets);
  if (has_option(changes, "output")) {
    refuse_unfilled_output(spec);
  }
  grow_memory(spec);
  if (names_image(spec) == was_plain) {
    // The one has its caller's environment and the other has none, which was settled at submission.
    throw invalid(fmt::format("the job was submitted {0} an image; submit a new job to run {1} one",
                              was_plain ? "without" : "with", was_plain ? "with" : "without"));
  }
  use_default_container(spec.container, defaults);
  settle_container(spec, changes, context);
  settle_batch(spec);
  refuse_what_cannot_serve(spec);
  refuse_two_counts(spec);
  if (spec.resources.gpus != old_need.gpus) {
    apply_per_gpu_defaults(spec.resources, changes, defaults_followed_by(old_need, defaults));
  }
  if (spec.workdir != old_folder) {
    if (spec.snapshot) {
      throw invalid("the job runs from a snapshot of its folder; submit a new job to use another");
    }
    spec.revision.reset();
  }
  return spec;
}

}  // namespace corq::spec
