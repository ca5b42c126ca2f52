#include <fmt/core.h>

#include <algorithm>

#include "control/cluster.h"
#include "control/service_seats.h"
#include "model/lifecycle.h"
#include "model/service.h"
#include "model/service_lifecycle.h"

// How the cluster asks the scheduler for plans and reasons, and carries the plans out.
namespace corq::control {
namespace {

/// A service takes one pass for each seat, and a large one must not hold up all requests meanwhile.
constexpr int kMostPassesInATurn = 64;

std::optional<Time> earliest(std::optional<Time> one, std::optional<Time> other) {
  return one && other ? std::min(one, other) : std::max(one, other);
}

std::string describe(const sched::Eviction& eviction, const Job& victim) {
  return eviction.in_favour_of
             ? fmt::format("for job {}", number_of(job_behind(*eviction.in_favour_of)))
             : fmt::format("to keep team {} within its quota", victim.spec.team);
}

}  // namespace

std::optional<Time> Cluster::schedule(Time now) {
  tend_services(now);
  settle(now);
  std::optional<Time> wake_at;
  bool must_pass = true;
  for (int passes = 0; must_pass; ++passes) {
    if (passes == kMostPassesInATurn) {
      return now;
    }
    review_pool(now);
    has_new_offers_ = false;
    const sched::Plan plan = scheduler_.pass(now);
    wake_at = plan.wake_at;
    must_pass = carry_out(plan, now);
    settle(now);
    must_pass = must_pass || has_new_offers_;
  }
  if (!batch_.empty()) {
    pool_.stir();
  }
  if (!alarms_.empty()) {
    wake_at = earliest(wake_at, alarms_.begin()->first);
  }
  return earliest(wake_at, earliest(campaigns_.next_due(), pool_.next_due()));
}

void Cluster::tend_services(Time now) {
  while (!alarms_.empty() && alarms_.begin()->first <= now) {
    change(alarms_.begin()->second, now, [&](Job& job) {
      const auto is_usable = [&](const Placement& seat) {
        return node_health_.is_usable(seat, job, *roster_);
      };
      lifecycle::tend(job, is_usable, now);
    });
  }
}

bool Cluster::carry_out(const sched::Plan& plan, Time now) {
  for (const JobId id : plan.approvals) {
    change(id, now, [&](Job& job) { lifecycle::approve(job, "now within the threshold", now); });
  }
  bool has_freed_room = false;
  for (const sched::Eviction& eviction : plan.evictions) {
    change(eviction.job, now, [&](Job& job) {
      lifecycle::preempt(job, describe(eviction, job), now);
      // A service has no process to wait for while its replicas wait to restart.
      has_freed_room = has_freed_room || !is_active(job.state);
    });
  }
  // A service asks for one seat at a time, and an experiment offers a few jobs at a time. The jobs
  // behind them must not take the rest meanwhile.
  bool is_cut_short = false;
  for (const sched::Start& start : plan.starts) {
    const Job& job = jobs_.at(job_behind(start.job));
    if (is_cut_short) {
      scheduler_.forget(start.job);
      track(scheduler_, job);
    } else {
      seat(start, now);
      const Campaign* campaign = campaigns_.find(job.id);
      is_cut_short = service::wants_seat(job) || (campaign != nullptr && campaign->has_run_dry());
    }
  }
  return is_cut_short || has_freed_room;
}

void Cluster::seat(const sched::Start& start, Time now) {
  change(job_behind(start.job), now, [&](Job& job) {
    if (job.id == start.job) {
      lifecycle::start(job, start.placements, now);
    } else if (service::wants_seat(job)) {
      lifecycle::give_seat(job, start.placements.front());
    }
  });
}

std::optional<Wait> Cluster::why(JobId id) const {
  if (std::optional<Wait> withheld = why_withheld(id)) {
    return withheld;
  }
  std::optional<Wait> wait = scheduler_.why(id);
  if (!wait) {
    wait = scheduler_.why(next_seat_id(id));
  }
  return wait ? std::optional(with_job_ids(std::move(*wait))) : std::nullopt;
}

std::optional<Estimate> Cluster::estimate(JobId id) const {
  const std::optional<Estimate> own = scheduler_.estimate(id);
  return own ? own : scheduler_.estimate(next_seat_id(id));
}

}  // namespace corq::control
