#include "api/job_rules.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "api/notify_rules.h"
#include "model/container_access.h"
#include "model/field_error.h"
#include "model/file_paths.h"
#include "model/format.h"
#include "model/gpu_types.h"
#include "os/logins.h"
#include "os/machine.h"

namespace corq::api {
namespace {

/// The job's owner never named it, so the usual message would puzzle them.
void require_home_workspace(const Backend& backend, const Roster& roster, const JobSpec& job) {
  const std::string& home = backend.config.defaults_for(job.team).home_workspace;
  if (job.container.is_default && !home.empty() && !roster.workspaces.contains(home)) {
    throw invalid(
        "image",
        fmt::format("jobs without --image mount the workspace {0}, which does not exist; an admin "
                    "makes it with `corq workspace set {0}`",
                    home));
  }
}

/// Only root's server can open a file with another user's rights. Any other would lend its own to
/// a user whose pods cannot otherwise reach its database and its credentials.
void require_right_to_output(const Backend& backend, const Owner& owner, const JobSpec& job) {
  if (backend.config.kubernetes && !job.output.empty() && geteuid() != 0 && !owner.is_superuser) {
    throw forbidden(fmt::format(
        "--output is a file of the server's, which only {} may name; use `corq logs`, or redirect "
        "the output inside the job",
        backend.server.user));
  }
}

/// Pods get only workspaces, and so do the containers of other users on root's server.
bool gets_only_workspaces(const Backend& backend, const Owner& owner, const JobSpec& job) {
  return !job.container.image.empty() &&
         (backend.config.kubernetes || (geteuid() == 0 && !owner.is_superuser));
}

/// For a job whose folder no mount holds. Throws if it is of no use elsewhere.
std::string warning_of_lost_folder(const JobSpec& job) {
  if (job.snapshot) {
    throw invalid(
        "snapshot",
        "the container would not see the snapshot, since it gets only workspaces; leave --snapshot "
        "out, or --mount a workspace that holds " +
            job.snapshot_dir);
  }
  if (job.container.is_default) {
    throw invalid(
        "workdir",
        fmt::format("a job without --image runs in its folder, but none of its mounts holds {}; "
                    "submit it from another, or see `corq workspace ls` for what --mount can add",
                    job.workdir));
  }
  return fmt::format(
      "the container does not have {}, and starts in its image's folder; `corq workspace ls` lists "
      "what --mount can add",
      job.workdir);
}

int default_priority(const Backend& backend, const std::string& team) {
  JobSpec plain;
  spec::apply_options(plain, backend.config.defaults_for(team).options, {os::wall_now(), "/", "/"});
  return plain.priority;
}

/// What the job asks for of each type or list of types, and under `kAnyType` of all together.
GpusByType gpus_asked(const JobSpec& job) {
  GpusByType asked{{std::string(kAnyType), total_gpus(job)}};
  for (const ReplicaGroup& group : replica_groups(job)) {
    if (!group.resources.gpu_type.empty()) {
      asked[group.resources.gpu_type] += group.resources.gpus * group.count;
    }
  }
  return asked;
}

/// The quota in the form of a limit, where a type that is not listed has none.
GpusByType as_limits(GpusByType quota, const GpusByType& asked) {
  Gpus total;
  for (const auto& [type, gpus] : quota) {
    total += gpus;
  }
  quota[std::string(kAnyType)] = total;
  for (const auto& [list, gpus] : asked) {
    Gpus of_list;
    for (const std::string_view type : gpu_types_in(list)) {
      of_list += quota[std::string(type)];
    }
    quota[list] = of_list;
  }
  return quota;
}

/// A job that takes any type, or any of a list, is held by limits per type only where each of those
/// types has one.
GpusByType with_total(GpusByType limits, const std::string& list,
                      const std::set<std::string>& usable_types) {
  Gpus total;
  for (const std::string& type : usable_types) {
    if (list != kAnyType && std::ranges::count(gpu_types_in(list), type) == 0) {
      continue;
    }
    const auto limit = limits.find(type);
    if (limit == limits.end()) {
      return limits;
    }
    total += limit->second;
  }
  const auto [any, is_new] = limits.try_emplace(list, total);
  any->second = std::min(any->second, total);
  return limits;
}

std::optional<std::string> excess(const GpusByType& asked, const GpusByType& limits,
                                  const std::string& what) {
  for (const auto& [type, gpus] : asked) {
    if (const auto limit = limits.find(type); limit != limits.end() && gpus > limit->second) {
      return fmt::format("the job asks for {}, but {} is {}",
                         format_gpus(gpus, type == kAnyType ? "" : type), what,
                         format_thousandths(limit->second.value));
    }
  }
  return std::nullopt;
}

std::optional<std::string> why_it_would_wait_for_ever(const Backend& backend, const Roster& roster,
                                                      const JobSpec& job) {
  const GpusByType asked = gpus_asked(job);
  const auto entry = roster.teams.find(job.team);
  const Team* team = entry == roster.teams.end() ? nullptr : &entry->second;
  if (team != nullptr && (!job.preemptible || !team->borrows)) {
    if (const auto text =
            excess(asked, as_limits(team->quota, asked), "the whole quota of team " + job.team)) {
      return *text + "; it waits until that is raised" +
             (team->borrows ? ", unless it is --preemptible" : "");
    }
  }
  const GpusByType& limits = team != nullptr ? team->user_limit : backend.config.policy.user_limit;
  if (job.preemptible || limits.empty()) {
    return std::nullopt;
  }
  std::set<std::string> usable_types;
  for (const auto& [type, gpus] : team != nullptr ? team->quota : backend.gpus()) {
    usable_types.insert(type);
  }
  GpusByType totals = limits;
  for (const auto& [list, gpus] : asked) {
    if (list == kAnyType || gpu_types_in(list).size() > 1) {
      totals = with_total(std::move(totals), list, usable_types);
    }
  }
  const auto text = excess(asked, totals, "the limit per user");
  return text ? std::optional(*text + "; it waits until that is raised, unless it is --preemptible")
              : std::nullopt;
}

}  // namespace

std::string home_of(const ServerInfo& server, const std::string& user) {
  if (geteuid() != 0 || user == server.user) {
    return server.user_home;
  }
  const std::optional<os::Account> login = os::find_login(user);
  if (!login) {
    throw forbidden(fmt::format("{} has no Unix account on {}, so no job can run as that user",
                                user, os::host_name()));
  }
  return login->home.starts_with('/') ? login->home : "/";
}

void warn_if_no_account(net::Response& response, const std::string& user) {
  if (geteuid() == 0 && !os::find_login(user)) {
    warn(response, fmt::format("{} has no Unix account, and needs one to submit", user));
  }
}

void require_priority(const Call& call, const JobSpec& job, int before) {
  const int usual = std::max(kHighestUserPriority, before);
  if (call.caller.is_admin || job.priority <= usual) {
    return;
  }
  if (const int most = std::max(usual, default_priority(call.backend, job.team));
      job.priority > most) {
    throw FieldError("priority",
                     forbidden(fmt::format("only an admin may give a priority above {}", most)));
  }
}

std::vector<std::string> require_container(const Backend& backend, const std::string& owner,
                                           const JobSpec& job) {
  const std::shared_ptr<const Roster> roster = backend.controller.roster();
  const Owner standing{owner, is_superuser(backend.server, owner)};
  blaming("output", [&] { require_right_to_output(backend, standing, job); });
  require_home_workspace(backend, *roster, job);
  const std::vector<Volume> volumes =
      blaming("mount", [&] { return admit_container(job, standing, *roster); });
  if (const auto why = backend.executor.why_cannot_run(job, volumes)) {
    throw invalid(*why);
  }
  // It throws for a workspace that the job may not use so.
  locate_files(job, JobId{}, owner, *roster, volumes);
  require_lasting_store(job, volumes, !gets_only_workspaces(backend, standing, job));

  std::vector<std::string> warnings;
  // A snapshot has no folder until the client has been asked to make it.
  if (gets_only_workspaces(backend, standing, job) && !job.run_dir().empty() &&
      !folder_in_container(volumes, job.run_dir())) {
    warnings.push_back(warning_of_lost_folder(job));
  }
  if (job.container.shm && job.container.privileges.contains(Privilege::host_ipc)) {
    warnings.emplace_back("--shm has no effect with --host-ipc");
  }
  return warnings;
}

void warn_of_limits(net::Response& response, const Backend& backend, const std::string& user,
                    const JobSpec& job, const std::vector<spec::Value>& options) {
  const std::shared_ptr<const Roster> roster = backend.controller.roster();
  if (total_gpus(job) > Gpus{}) {
    if (const auto warning = why_it_would_wait_for_ever(backend, *roster, job)) {
      warn(response, *warning);
    }
  }
  const auto gives = [&](std::string_view key) { return spec::has_option(options, key); };
  if (gives("notify")) {
    warn_if_nobody_is_told(response, backend, user, job.team,
                           job.terms->notify.value_or(Occasions()));
  }
  const Caps caps = roster->caps_for(job.team, user);
  if (caps.time && gives("time") && job.time_limit.value_or(Duration::max()) > *caps.time) {
    warn(response, fmt::format("the time limit is cut to {}, the maximum for {}",
                               format_duration(*caps.time), caps.time_set_for));
  }
  if (caps.grace && gives("grace") && job.grace > *caps.grace) {
    warn(response,
         fmt::format("the grace is cut to {}, the maximum for {}", format_duration(*caps.grace),
                     job.team.empty() ? "user " + user : "team " + job.team));
  }
  const bool waits_for_limit = (gives("warn_signal") && job.warning) ||
                               (gives("requeue_on_timeout") && job.requeues_on_timeout > 0);
  if (waits_for_limit && !job.time_limit && !caps.time) {
    warn(response,
         "the job has no time limit to be warned of or requeued at; give it one with --time");
  }
}

}  // namespace corq::api
