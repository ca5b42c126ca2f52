#include "api/job_edits.h"

#include <fmt/core.h>

#include "api/access.h"
#include "api/job_rules.h"
#include "api/originals.h"
#include "model/hold.h"
#include "model/letdown.h"
#include "model/lifecycle.h"
#include "spec/bulk.h"
#include "spec/job_options.h"
#include "spec/submission.h"

namespace corq::api {
namespace {

void require_enabled_owner(const Job& job, const Roster& roster) {
  if (is_disabled(roster, job.user)) {
    throw conflict(fmt::format("job {} is {}'s, who is disabled", number_of(job.id), job.user));
  }
}

bool asks_for_other_resources(const JobSpec& spec, const JobSpec& before) {
  return spec.team != before.team || spec.preemptible != before.preemptible ||
         replica_groups(spec) != replica_groups(before);
}

bool asks_for_other_access(const JobSpec& spec, const JobSpec& before) {
  return spec.container != before.container || spec.team != before.team ||
         spec.workdir != before.workdir || spec.output != before.output ||
         (spec.is_service && spec.replicas > before.replicas);
}

void refuse_scaling_to_zero(const Job& job, const std::vector<spec::Value>& changes) {
  for (const spec::Value& change : changes) {
    if (job.spec.is_service && change.name() == "replicas" && change.text == "0") {
      throw change.error("a service has at least one; pause it to stop them all");
    }
  }
}

/// A batch job's name is `%x` in the paths of its files, and its script may put it in others.
void refuse_to_rename_as_owner(const Identity& caller, const Job& job, const JobSpec& amended) {
  if (job.spec.batch && amended.name != job.spec.name && caller.user != job.user &&
      !caller.is_superuser) {
    throw forbidden(
        fmt::format("a batch job's name may name its files, so only {} may change it", job.user));
  }
}

/// The stage would be cancelled again at once, and no longer come back paused.
void refuse_retry_that_only_lifts_hold(const Job& job) {
  if (const auto why = why_retry_was_undone(job); why && job.message.starts_with(kWasPaused)) {
    throw conflict(*why);
  }
}

/// For a change after which the job may run again, so that its team and its owner matter.
control::Edit letting_run(const Identity& caller, const Membership& membership,
                          void (*transition)(Job&, Time)) {
  return [&caller, &membership, transition](Job& job, Time now) {
    require_owner(caller, job.user, job.id);
    transition(job, now);
    membership.require(job.spec.team);
    require_enabled_owner(job, membership.roster());
  };
}

}  // namespace

control::Edit approving(const Identity& caller) {
  return
      [&caller](Job& job, Time now) { lifecycle::approve(job, "approved by " + caller.user, now); };
}

control::Edit cancelling(const Identity& caller, bool force) {
  return [&caller, force](Job& job, Time now) {
    require_owner(caller, job.user, job.id);
    lifecycle::cancel(job, force, now, caller.user == job.user ? Reason::user : Reason::admin);
  };
}

control::Edit pausing(const Identity& caller, bool restart) {
  return [&caller, restart](Job& job, Time now) {
    require_owner(caller, job.user, job.id);
    lifecycle::pause(job, restart, now);
  };
}

control::Edit resuming(const Identity& caller, const Membership& membership) {
  return letting_run(caller, membership, lifecycle::resume);
}

control::Edit requeuing(const Identity& caller, const Membership& membership) {
  return letting_run(caller, membership, lifecycle::requeue);
}

control::Edit amending(const Call& call, const Membership& membership, const Amendment& amendment,
                       const std::string& home) {
  return [&call, &membership, &amendment, &home](Job& job, Time now) {
    const Backend& backend = call.backend;
    const auto& [kind, changes] = amendment;
    refuse_scaling_to_zero(job, changes);
    JobSpec amended =
        spec::amend(job.spec, changes, backend.config.defaults_for(job.spec.team), now, home);
    refuse_to_rename_as_owner(call.caller, job, amended);
    if (spec::has_option(changes, "replicas") || spec::has_option(changes, "env")) {
      spec::refuse_bulky_replicas(amended, environment_of(call, job));
    }
    if (kind == Amendment::Kind::retry || asks_for_other_resources(amended, job.spec)) {
      if (amended.team.empty() && !call.caller.is_admin && !is_active(job.state)) {
        // The job is older than the teams.
        amended.team = membership.default_team();
      }
      membership.require(amended.team);
    }
    require_priority(call, amended, job.spec.priority);
    if (kind == Amendment::Kind::retry || asks_for_other_access(amended, job.spec)) {
      require_container(backend, job.user, amended);
    }
    const std::string description = spec::describe_changes(job.spec, amended);
    if (kind == Amendment::Kind::retry) {
      require_enabled_owner(job, membership.roster());
      refuse_retry_that_only_lifts_hold(job);
      lifecycle::retry(job, std::move(amended), description, now);
    } else {
      lifecycle::update(job, std::move(amended), description, now);
    }
  };
}

std::optional<std::string> why_retry_was_undone(const Job& job) {
  const std::optional<Letdown> letdown = letdown_of(job);
  if (!letdown) {
    return std::nullopt;
  }
  return fmt::format(
      "job {} is {}; {}", number_of(job.id), job.message,
      letdown == Letdown::pruned ? "submit it anew with --like" : "retry that first");
}

}  // namespace corq::api
