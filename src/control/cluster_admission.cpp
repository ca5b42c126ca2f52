#include <fmt/core.h>

#include "control/approval.h"
#include "control/cluster.h"
#include "control/misfit.h"
#include "control/service_seats.h"
#include "model/field_error.h"
#include "model/lifecycle.h"

// What the cluster refuses of a new or changed job, and what it lets in only with an approval.
namespace corq::control {

void Cluster::check(const JobSpec& spec) const {
  if (!spec.team.empty() && !roster_->teams.contains(spec.team)) {
    throw invalid(fmt::format("there is no team {}; name another with --team", spec.team));
  }
  const JobSpec start = smallest_start(spec);
  if (const auto why = scheduler_.why_never_fits(start)) {
    throw invalid(option_that_misfits(start, scheduler_), *why);
  }
}

/// Applies its team's rules to a job that is new, or that asks for more than it did.
void Cluster::vet(Job& job, Time now) const {
  lifecycle::cap(job, roster_->caps_for(job.spec.team, job.user));
  if (const std::optional<Wait> objection = scheduler_.why_needs_approval(job)) {
    lifecycle::require_approval(job, objection->message, now);
  }
}

/// Throws if the job may not become `after`, and applies its team's rules where it asks for more.
void Cluster::review(const Job& before, Job& after, Time now) const {
  const std::optional<ExperimentId> experiment = after.spec.trial->experiment;
  if (const auto& parents = after.spec.terms->after; parents != before.spec.terms->after) {
    if (experiment) {
      throw invalid(fmt::format("job {} waits only for what its experiment, {}, says",
                                number_of(after.id), name_of(*experiment)));
    }
    dependents_.check(parents, after.id);
    after.awaits_dependencies = !parents.empty();
  }
  // Of what a running job asks for, only a service's size can change, and that need not all fit.
  if (is_active(before.state)) {
    return;
  }
  // An experiment's job is vetted when it is offered, and may wait for nodes that fit it.
  const bool is_retried = is_finished(before.state) && !is_finished(after.state) && !experiment;
  if (is_retried) {
    require_enabled(after.user, Subject::of(after.id));
  }
  const bool has_grown = experiment && after.spec.routine->inputs != before.spec.routine->inputs;
  if (is_retried ||
      (!has_grown && after.spec != before.spec && asks_for_other(after.spec, before.spec))) {
    check(after.spec);
  }
  if (is_retried || asks_for_more(after.spec, before.spec)) {
    vet(after, now);
  }
}

bool Cluster::asks_for_other(const JobSpec& spec, const JobSpec& before) {
  return spec.team != before.team || spec.node_selector != before.node_selector ||
         replica_groups(spec) != replica_groups(before) ||
         spec.terms->counted != before.terms->counted;
}

void Cluster::require_enabled(const std::string& owner, Subject owned) const {
  if (const auto user = roster_->users.find(owner);
      user != roster_->users.end() && user->second.is_disabled) {
    throw conflict(fmt::format("{} is {}'s, who is disabled", owned.title(), owner));
  }
}

std::optional<std::string> Cluster::why_needs_admin(const Job& changed) const {
  const auto id = number_of(changed.id);
  if (const auto why = scheduler_.why_cannot_extend(changed)) {
    return fmt::format("only an admin can give job {} that much more time, since {}", id,
                       with_job_ids(*why));
  }
  if (is_active(changed.state) && asks_for_more(changed.spec, jobs_.at(changed.id).spec)) {
    if (const std::optional<Wait> objection = scheduler_.why_needs_approval(changed)) {
      return fmt::format("only an admin can scale job {} to {} replicas, since that {}", id,
                         changed.spec.replicas, objection->message);
    }
  }
  return std::nullopt;
}

}  // namespace corq::control
