#include "spec/basic_options.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "model/batch.h"
#include "model/container_access.h"
#include "model/format.h"
#include "model/signals.h"
#include "spec/container_options.h"
#include "spec/instants.h"
#include "spec/job_json.h"
#include "spec/limits.h"
#include "spec/network_options.h"
#include "spec/option_values.h"
#include "spec/quantities.h"
#include "spec/roles.h"
#include "spec/terms_options.h"
#include "spec/text.h"
#include "spec/user_templates.h"

namespace corq::spec {
namespace {

constexpr std::size_t kLongestName = 256;
constexpr int kLargestPriority = 1'000'000;
constexpr int kMostRetries = 1000;

template <typename Type>
Json or_none(const std::optional<Type>& value, std::string (*format)(Type)) {
  return value ? format(*value) : "none";
}

void apply_command(JobSpec& spec, const Value& value, const Context& /*context*/) {
  const std::vector<std::string> before = std::exchange(spec.command, parse_command(value));
  if (spec.batch && !before.empty() && !spec.command.empty() &&
      before.front() != spec.command.front()) {
    // The copy of the script stands for the first word, and would run in the new program's place.
    Batch batch = *spec.batch;
    batch.script.clear();
    spec.batch = SharedBatch(std::move(batch));
  }
}

void apply_name(JobSpec& spec, const Value& value, const Context& /*context*/) {
  spec.name = value.as_bytes();
  if (spec.name.size() > kLongestName || !is_utf8(spec.name)) {
    throw value.error(fmt::format("a name is UTF-8 text of at most {} bytes", kLongestName));
  }
}

void apply_gpus(JobSpec& spec, const Value& value, const Context& /*context*/) {
  GpuRequest request = value.parse(parse_gpus);
  spec.resources.gpus = request.gpus;
  spec.resources.gpu_type = std::move(request.type);
}

Json show_gpus(const JobSpec& spec) {
  const Resources& need = spec.resources;
  return need.gpu_type.empty()
             ? encode(need.gpus)
             : Json(fmt::format("{}:{}", need.gpu_type, format_thousandths(need.gpus.value)));
}

void apply_memory(JobSpec& spec, const Value& value, const Context& /*context*/) {
  spec.resources.memory.reset();
  const std::optional<Growth> growth = value.parse(parse_growth);
  if (growth != spec.terms->memory_growth) {
    spec.terms.edit().memory_growth = growth;
  }
  if (growth) {
    spec.resources.memory = std::max(growth->base, Bytes{kMebibyte});
  } else if (!says_none(value)) {
    spec.resources.memory = value.parse(parse_size);
    if (spec.resources.memory < Bytes{kMebibyte}) {
      throw value.error("no program starts in less than 1M; for no limit, say none");
    }
  }
}

void apply_time(JobSpec& spec, const Value& value, const Context& /*context*/) {
  if (says_none(value)) {
    spec.time_limit.reset();
    return;
  }
  const bool adds = is_relative_time(value);
  if (adds && !spec.time_limit) {
    throw value.error("the job has no time limit to add to");
  }
  const Duration amount =
      value.parse([&](std::string_view text) { return parse_duration(text.substr(adds ? 1 : 0)); });
  spec.time_limit = adds ? *spec.time_limit + amount : amount;
  if (spec.time_limit == Duration::zero()) {
    throw value.error("a time limit must be above zero; for no limit, say none");
  }
}

void apply_begin(JobSpec& spec, const Value& value, const Context& context) {
  spec.begin.reset();
  if (!says_none(value)) {
    spec.begin =
        value.parse([&](std::string_view text) { return parse_future_time(text, context.now); });
  }
}

void apply_warning(JobSpec& spec, const Value& value, const Context& /*context*/) {
  spec.warning.reset();
  if (says_none(value)) {
    return;
  }
  spec.warning = value.parse([](std::string_view text) {
    const std::size_t at = text.find('@');
    if (at == std::string_view::npos) {
      throw invalid(in_quotes(text) + " is not a signal and a duration, such as USR1@5m");
    }
    return Warning{parse_signal(text.substr(0, at)), parse_duration(text.substr(at + 1))};
  });
}

std::string format_warning(Warning warning) {
  return fmt::format("{}@{}", signal_name(warning.signal), format_duration(warning.before));
}

void apply_output(JobSpec& spec, const Value& value, const Context& context) {
  const std::string path = path_of(value);
  if (path.ends_with('/')) {
    throw value.error("name a file, not a folder, as in logs/{{id}}.log");
  }
  if (path == "-" || path == "/dev/stdout" || path == "/dev/stderr") {
    // corq's own log is what `run` and `logs` print.
    spec.output.clear();
    return;
  }
  // Any other relative path follows the job's folder, which a later option may still change.
  spec.output = path.starts_with("~/") ? absolute_path(path, context) : path;
}

void set_variable(JobSpec& spec, const Value& source, const std::string& name,
                  std::string content) {
  static constexpr std::array<std::string_view, 9> kSetByCorq{
      "CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "CORQ_JOB_ID",    "CORQ_ATTEMPT", "CORQ_SCRATCH",
      "CORQ_VARIABLES",       "ALLOCATED_CPUS",    "ALLOCATED_GPUS", "ALLOCATED_MEM"};
  if (name.empty() || name.find('=') != std::string::npos) {
    throw source.error(in_quotes(name) + " is not a variable's name");
  }
  if (std::ranges::find(kSetByCorq, name) != kSetByCorq.end()) {
    throw source.error(fmt::format("corq sets {} itself{}", name,
                                   name.starts_with("CUDA") ? "; ask for cards with --gpus" : ""));
  }
  spec.env[name] = std::move(content);
}

void apply_env(JobSpec& spec, const Value& value, const Context& /*context*/) {
  if (value.kind == Value::Kind::text) {
    throw value.error("expected `NAME: value` pairs, or a list of NAME=VALUE");
  }
  for (const Value& item : value.items) {
    if (value.kind == Value::Kind::map) {
      set_variable(spec, item, item.key, item.is_null() ? "" : argument_of(item));
      continue;
    }
    const std::string entry = argument_of(item);
    const std::size_t equals = entry.find('=');
    if (equals == std::string::npos) {
      throw item.error(in_quotes(entry) + " is not NAME=VALUE");
    }
    set_variable(spec, item, entry.substr(0, equals), entry.substr(equals + 1));
  }
}

void apply_image(JobSpec& spec, const Value& value, const Context& /*context*/) {
  spec.container.image = says_none(value) ? "" : value.parse(parse_image);
  spec.container.is_default = false;
}

Json show_mounts(const JobSpec& spec) {
  Json list = Json::array();
  for (const Mount& mount : spec.container.mounts) {
    list.push_back(format_mount(mount));
  }
  return list;
}

void apply_shm(JobSpec& spec, const Value& value, const Context& /*context*/) {
  spec.container.shm.reset();
  if (!says_none(value)) {
    spec.container.shm = value.parse(parse_size);
    if (spec.container.shm < Bytes{kMebibyte}) {
      throw value.error("the least is 1M; for the usual size, say none");
    }
  }
}

Json show_ports(const JobSpec& spec) {
  Json list = Json::array();
  for (const Port& port : spec.ports) {
    list.push_back(format_port(port));
  }
  return list;
}

Duration health_time_of(const Value& value) {
  const Duration time = value.parse(parse_duration);
  if (time < std::chrono::seconds(1) || time > std::chrono::hours(24)) {
    throw value.error(in_quotes(value.text) + " is not between 1s and 24h");
  }
  return time;
}

template <Privilege kWhich>
constexpr Option privilege_option(std::string_view help) {
  return {kWords<Privilege>.at(static_cast<std::size_t>(kWhich)), "", help,
          [](JobSpec& spec, const Value& value, const Context&) {
            spec.container.privileges.erase(kWhich);
            if (value.parse(parse_boolean)) {
              spec.container.privileges.insert(kWhich);
            }
          },
          [](const JobSpec& spec) { return encode(spec.container.privileges.contains(kWhich)); }};
}

constexpr auto kOptions = std::to_array<Option>({
    {"name", "NAME", "A name to know the job by", apply_name,
     [](const JobSpec& spec) { return encode(spec.name); }},
    {"command", "", "", apply_command, [](const JobSpec& spec) { return encode(spec.command); }},
    {"gpus", "[TYPE:]N", "GPUs, as in 2, a100:2 or 'a100|h100:2'; 0.25 shares a card (default 0)",
     apply_gpus, show_gpus},
    {"cpus", "N", "CPUs to reserve; the job may use idle ones too (default 1)",
     [](JobSpec& spec, const Value& value, const Context&) {
       spec.resources.cpus = value.parse(parse_cpus);
     },
     [](const JobSpec& spec) { return encode(spec.resources.cpus); }},
    {"memory", "SIZE", "Memory to reserve and stay within, such as 64G", apply_memory,
     [](const JobSpec& spec) {
       const std::optional<Growth>& growth = spec.terms->memory_growth;
       return growth ? Json(format_growth(*growth)) : or_none(spec.resources.memory, exact_size);
     }},
    {"replicas", "N", "Copies that start together, each with those resources (default 1)",
     [](JobSpec& spec, const Value& value, const Context&) {
       spec.replicas = static_cast<int>(integer_of(value, 1, kMostReplicas));
     },
     [](const JobSpec& spec) { return encode(spec.replicas); }},
    {"roles", "", "",
     [](JobSpec& spec, const Value& value, const Context& context) {
       spec.roles = parse_roles(value, context);
     },
     [](const JobSpec& spec) { return show_roles(spec.roles); }},
    {"team", "TEAM", "The team whose quota it uses (default: yours)",
     [](JobSpec& spec, const Value& value, const Context&) {
       spec.team = value.parse(parse_team_name);
     },
     [](const JobSpec& spec) { return spec.team.empty() ? Json() : encode(spec.team); }},
    {"preemptible", "", "Borrow idle GPUs beyond the quota, and be requeued when they are needed",
     [](JobSpec& spec, const Value& value, const Context&) {
       spec.preemptible = value.parse(parse_boolean);
     },
     [](const JobSpec& spec) { return encode(spec.preemptible); }},
    {"time", "DURATION", "Time limit, such as 90s, 1h30m or 2d", apply_time,
     [](const JobSpec& spec) { return or_none(spec.time_limit, format_duration); }},
    {"priority", "N", "The larger goes first (default 100)",
     [](JobSpec& spec, const Value& value, const Context&) {
       spec.priority = static_cast<int>(integer_of(value, -kLargestPriority, kLargestPriority));
     },
     [](const JobSpec& spec) { return encode(spec.priority); }},
    {"begin", "TIME", "Earliest start: 2h, 18:00 or 2027-03-01T18:00", apply_begin,
     [](const JobSpec& spec) { return or_none(spec.begin, format_time); }},
    {"signal", "SIG", "Sent to stop the job (default TERM)",
     [](JobSpec& spec, const Value& value, const Context&) {
       spec.stop_signal = value.parse(parse_signal);
     },
     [](const JobSpec& spec) { return encode(signal_name(spec.stop_signal)); }},
    {"grace", "DURATION", "Time from that signal to KILL (default 30s)",
     [](JobSpec& spec, const Value& value, const Context&) {
       spec.grace = value.parse(parse_duration);
     },
     [](const JobSpec& spec) { return encode(format_duration(spec.grace)); }},
    {"warn_signal", "SIG@DURATION", "Send a signal that long before the time limit: USR1@5m",
     apply_warning, [](const JobSpec& spec) { return or_none(spec.warning, format_warning); }},
    {"requeue_on_timeout", "N", "Run again up to N times on reaching the time limit (default 0)",
     [](JobSpec& spec, const Value& value, const Context&) {
       spec.requeues_on_timeout = static_cast<int>(integer_of(value, 0, kMostRetries));
     },
     [](const JobSpec& spec) { return encode(spec.requeues_on_timeout); }},
    {"retries", "N", "Further attempts after a failure (default 0)",
     [](JobSpec& spec, const Value& value, const Context&) {
       spec.retries = static_cast<int>(integer_of(value, 0, kMostRetries));
     },
     [](const JobSpec& spec) { return encode(spec.retries); }},
    {"retry_delay", "DURATION", "Wait before each of those attempts (default 1s)",
     [](JobSpec& spec, const Value& value, const Context&) {
       spec.retry_delay = value.parse(parse_duration);
     },
     [](const JobSpec& spec) { return encode(format_duration(spec.retry_delay)); }},
    {"no_requeue", "", "Do not run the job again if a reboot takes it",
     [](JobSpec& spec, const Value& value, const Context&) {
       spec.no_requeue = value.parse(parse_boolean);
     },
     [](const JobSpec& spec) { return encode(spec.no_requeue); }},
    {"workdir", "DIR", "The folder to run in (default: this one)",
     [](JobSpec& spec, const Value& value, const Context& context) {
       spec.workdir = absolute_path(path_of(value), context);
     },
     [](const JobSpec& spec) { return encode(spec.workdir); }},
    {"output", "PATH", "Append the output to this file; {{id}} is filled in", apply_output,
     [](const JobSpec& spec) { return spec.output.empty() ? Json() : encode(spec.output); }},
    {"env", "NAME=VALUE", "Set a variable; may be repeated", apply_env,
     [](const JobSpec& spec) { return encode(spec.env); }},
    {"snapshot", "", "Run from a copy of the files that git does not ignore",
     [](JobSpec& spec, const Value& value, const Context&) {
       spec.snapshot = value.parse(parse_boolean);
     },
     [](const JobSpec& spec) { return encode(spec.snapshot); }},
    {"snapshot_limit", "SIZE", "The most that a snapshot may copy (default 256M)",
     [](JobSpec& spec, const Value& value, const Context&) {
       spec.snapshot_limit = value.parse(parse_size);
     },
     [](const JobSpec& spec) { return encode(exact_size(spec.snapshot_limit)); }},
    {"image", "REF", "Run in a container of this image, without your environment", apply_image,
     [](const JobSpec& spec) {
       return names_image(spec) ? encode(spec.container.image) : Json("none");
     }},
    {"mount", "WORKSPACE", "Mount WORKSPACE[/SUBFOLDER][:ro] in the container; may be repeated",
     [](JobSpec& spec, const Value& value, const Context&) {
       change_mounts(spec.container.mounts, value);
     },
     show_mounts},
    {"shm", "SIZE", "The size of the container's /dev/shm", apply_shm,
     [](const JobSpec& spec) { return or_none(spec.container.shm, exact_size); }},
    privilege_option<Privilege::host_network>("Give the container the host's network, if allowed"),
    privilege_option<Privilege::host_ipc>("Give the container the host's IPC, if allowed"),
    privilege_option<Privilege::privileged>("Run a privileged container, if allowed"),
    {"node_selector", "KEY=VALUE", "Run only on nodes with this label; may be repeated",
     [](JobSpec& spec, const Value& value, const Context&) {
       change_node_selector(spec.node_selector, value);
     },
     [](const JobSpec& spec) { return encode(spec.node_selector); }},
    {"template", "NAME[@VERSION]",
     "Start from a template, such as jupyter; `corq template ls` lists them",
     [](JobSpec& spec, const Value& value, const Context&) {
       spec.template_name = says_none(value) ? "" : value.parse(parse_template_name).name;
     },
     [](const JobSpec& spec) {
       return Json(spec.template_name.empty() ? "none" : spec.template_name);
     }},
    {"terminal", "", "Give the job a terminal; -it for short",
     [](JobSpec& spec, const Value& value, const Context&) {
       spec.has_terminal = value.parse(parse_boolean);
     },
     [](const JobSpec& spec) { return encode(spec.has_terminal); }},
    {"port", "NAME=PORT", "A port for `corq forward`; auto picks a free one; may be repeated",
     [](JobSpec& spec, const Value& value, const Context&) { change_ports(spec.ports, value); },
     show_ports},
    {"service", "", "Restart each replica whenever it ends, until the job is cancelled",
     [](JobSpec& spec, const Value& value, const Context&) {
       spec.is_service = value.parse(parse_boolean);
     },
     [](const JobSpec& spec) { return encode(spec.is_service); }},
    {"health_check", "PORT/PATH", "Restart a service's replica that fails this GET: http/healthz",
     [](JobSpec& spec, const Value& value, const Context&) {
       change_health_check(spec.health_check, value);
     },
     [](const JobSpec& spec) {
       const HealthCheck& check = spec.health_check;
       return Json(check.port.empty() ? "none" : check.port + check.path);
     }},
    {"health_period", "DURATION", "Time between health checks (default 10s)",
     [](JobSpec& spec, const Value& value, const Context&) {
       spec.health_check.period = health_time_of(value);
     },
     [](const JobSpec& spec) { return encode(format_duration(spec.health_check.period)); }},
    {"health_start", "DURATION", "Time to pass the first health check (default 10m)",
     [](JobSpec& spec, const Value& value, const Context&) {
       spec.health_check.start_within = health_time_of(value);
     },
     [](const JobSpec& spec) { return encode(format_duration(spec.health_check.start_within)); }},
});

}  // namespace

std::span<const Option> basic_options() {
  return kOptions;
}

bool is_relative_time(const Value& value) {
  return value.name() == "time" && value.text.starts_with('+');
}

}  // namespace corq::spec
