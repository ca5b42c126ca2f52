#include "model/lifecycle.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "model/conclusion.h"
#include "model/error.h"
#include "model/hold.h"
#include "model/service.h"
#include "model/service_lifecycle.h"

namespace corq::lifecycle {
namespace {

Error already_finished(const Job& job, std::string_view advice = "") {
  return conflict(fmt::format("job {} has already finished ({}){}", number_of(job.id),
                              word_for(job.state), advice));
}

bool is_being_cancelled(const Job& job) {
  return job.stop_goal == StopGoal::cancel || job.stop_goal == StopGoal::kill;
}

void refuse_if_being_cancelled(const Job& job) {
  if (is_being_cancelled(job)) {
    throw conflict(fmt::format("job {} is being cancelled", number_of(job.id)));
  }
}

void stop(Job& job, StopGoal goal, Reason why, std::string message, Time now) {
  if (job.stop_goal != goal) {
    job.stop_goal = goal;
    enter(job, JobState::stopping, why, std::move(message), now);
    if (job.spec.is_service) {
      settle_service(job);
    }
  }
}

/// Where a job goes that is no longer paused.
void wait_again(Job& job, const std::string& message, Time now) {
  if (job.needs_approval) {
    enter(job, JobState::unapproved, Reason::approval, message, now);
  } else {
    enter(job, JobState::queued, std::nullopt, message, now);
  }
}

bool has_started(const Replica& replica) {
  return replica.status.started_at.has_value();
}

bool has_ended(const Replica& replica) {
  return replica.status.ending.has_value();
}

/// A starting job's message is what its first replica that waits for something says. It changes
/// too often for the history.
void show_progress(Job& job) {
  if (job.spec.is_service) {
    settle_service(job);
    return;
  }
  if (job.state != JobState::starting) {
    return;
  }
  const std::vector<Replica>& replicas = job.attempts.back().replicas;
  const auto waiting = std::ranges::find_if(
      replicas, [](const Replica& replica) { return !replica.status.progress.empty(); });
  job.message = waiting == replicas.end() ? "" : waiting->status.progress;
}

/// The log of a service's replica begins where that of its first run did.
std::optional<LogSpan> joined(const std::optional<LogSpan>& known,
                              const std::optional<LogSpan>& reported) {
  if (known && reported && known->path == reported->path && known->begin < reported->begin) {
    return LogSpan{known->path, known->begin, reported->end};
  }
  return reported ? reported : known;
}

/// Takes in what can change while a replica stays in one state.
void take_details(ReplicaStatus& known, const ReplicaStatus& status) {
  if (status.state != ReplicaState::ended) {
    known.findings = status.findings;
  }
  if (status.state == ReplicaState::starting) {
    known.container = status.container;
    known.progress = status.progress;
    known.log = joined(known.log, status.log);
  } else if (status.state != ReplicaState::ended) {
    known.address = status.address;
    known.ports = status.ports;
    known.is_healthy = status.is_healthy;
  }
}

void take_new_state(ReplicaStatus& known, const ReplicaStatus& status) {
  if (known.started_at && !status.started_at) {
    // A power cut took the executor's record. What was reported before it still holds.
    known.state = status.state;
    known.ending = status.ending;
    known.used = status.used;
  } else {
    std::optional<LogSpan> log = joined(known.log, status.log);
    known = status;
    known.log = std::move(log);
  }
  known.progress.clear();
}

/// Null unless the key names the present run of one of the job's replicas.
Replica* find_replica(Job& job, const ReplicaKey& key) {
  if (!is_active(job.state) || key.attempt != job.attempts.back().number || key.rank < 0 ||
      key.rank >= std::ssize(job.attempts.back().replicas)) {
    return nullptr;
  }
  Replica& replica = job.attempts.back().replicas[static_cast<std::size_t>(key.rank)];
  const bool is_launched = !job.spec.is_service || service::is_under_way(replica);
  return is_launched && key.restart == replica.restarts.count ? &replica : nullptr;
}

/// Acts on a report that has moved the replica on to another state.
void follow_gang_replica(Job& job, const Replica& replica, Time now) {
  Attempt& attempt = job.attempts.back();
  const ReplicaStatus& status = replica.status;
  show_progress(job);
  if (!attempt.started_at && std::ranges::all_of(attempt.replicas, has_started)) {
    attempt.started_at = job.started_at = status.started_at;
    if (job.state == JobState::starting) {
      enter(job, JobState::running, std::nullopt, "", *status.started_at);
    }
  }
  if (status.state == ReplicaState::stopping && job.state == JobState::running) {
    enter(job, JobState::stopping, Reason::timeout, describe_timeout(job), now);
  }
  if (has_ended(replica)) {
    take_ending(job, replica, now);
  }
  if (std::ranges::all_of(attempt.replicas, has_ended)) {
    close_attempt(job);
  }
}

/// What an update may not touch once the processes exist.
JobSpec fixed_at_start(JobSpec spec) {
  spec.name.clear();
  spec.priority = 0;
  spec.time_limit.reset();
  spec.retries = 0;
  spec.retry_delay = {};
  spec.no_requeue = false;
  spec.requeues_on_timeout = 0;
  spec.terms.edit().notify.reset();
  spec.replicas = spec.is_service ? 0 : spec.replicas;
  return spec;
}

}  // namespace

Job submit(JobId id, std::string user, JobSpec spec, Time now) {
  Job job;
  job.id = id;
  job.user = std::move(user);
  job.spec = std::move(spec);
  job.submitted_at = now;
  job.awaits_dependencies = !job.spec.terms->after.empty();
  enter(job, JobState::queued, std::nullopt, "submitted", now);
  return job;
}

void cap(Job& job, Caps caps) {
  if (job.state != JobState::stopping) {
    job.caps = std::move(caps);
  }
}

void require_approval(Job& job, const std::string& message, Time now) {
  job.needs_approval = true;
  if (job.state == JobState::queued) {
    enter(job, JobState::unapproved, Reason::approval, message, now);
  }
}

void approve(Job& job, const std::string& message, Time now) {
  if (is_finished(job.state)) {
    throw already_finished(job);
  }
  if (!std::exchange(job.needs_approval, false)) {
    throw conflict(
        fmt::format("job {} is {}, and needs no approval", number_of(job.id), word_for(job.state)));
  }
  if (job.state == JobState::unapproved) {
    enter(job, JobState::queued, std::nullopt, message, now);
  } else {
    remark(job, message, now);
  }
}

void start(Job& job, const std::vector<Placement>& placements, Time now) {
  if (job.state != JobState::queued) {
    throw conflict(fmt::format("job {} is not queued", number_of(job.id)));
  }
  Attempt& attempt = job.attempts.emplace_back();
  attempt.number = static_cast<int>(job.attempts.size());
  for (const ReplicaGroup& group : replica_groups(job.spec)) {
    for (int i = 0; i < group.count; ++i) {
      const std::size_t rank = attempt.replicas.size();
      const bool must_wait = job.spec.is_service && rank >= placements.size();
      attempt.replicas.push_back(
          {group.role, static_cast<int>(rank), must_wait ? Placement() : placements.at(rank)});
    }
  }
  job.retry_at.reset();
  enter(job, JobState::starting, std::nullopt, "", now);
  show_progress(job);
}

void observe(Job& job, const ReplicaKey& key, const ReplicaStatus& status, Time now) {
  Replica* const replica = find_replica(job, key);
  if (replica == nullptr || status.state < replica->status.state) {
    return;
  }
  if (status.state == replica->status.state) {
    take_details(replica->status, status);
    show_progress(job);
    return;
  }
  take_new_state(replica->status, status);
  if (job.spec.is_service) {
    follow_service_replica(job, *replica, now);
  } else {
    follow_gang_replica(job, *replica, now);
  }
}

void cancel(Job& job, bool force, Time now, Reason why) {
  if (job.state == JobState::cancelled) {
    // Or else a retry of what it waited for would bring it back.
    if (job.reason == Reason::dependency) {
      enter(job, JobState::cancelled, why, describe_cancel(job, why, "waited"), now);
    }
    return;
  }
  if (is_finished(job.state)) {
    throw already_finished(job);
  }
  if (!is_active(job.state)) {
    enter(job, JobState::cancelled, why, describe_cancel(job, why, "waited"), now);
  } else if (force) {
    stop(job, StopGoal::kill, why, "being cancelled, without grace", now);
  } else if (!is_being_cancelled(job)) {
    stop(job, StopGoal::cancel, why, "being cancelled", now);
  }
}

void call_off(Job& job, Reason why, const std::string& message, Time now) {
  if (!is_active(job.state) && !is_finished(job.state)) {
    enter(job, JobState::cancelled, why, message, now);
  }
}

void remark(Job& job, const std::string& message, Time now) {
  job.history.push_back({now, job.state, std::nullopt, message});
}

void meet_dependencies(Job& job, Time now) {
  if (std::exchange(job.awaits_dependencies, false) && now > job.submitted_at) {
    remark(job, "what it waited for has come about", now);
  }
}

void preempt(Job& job, const std::string& cause, Time now) {
  if (job.state == JobState::starting || job.state == JobState::running) {
    stop(job, StopGoal::preempt, Reason::preempted, "preempted " + cause, now);
  }
}

void pause(Job& job, bool restart, Time now) {
  if (is_finished(job.state)) {
    throw already_finished(job);
  }
  refuse_if_being_cancelled(job);
  if (is_waiting(job.state)) {
    enter(job, JobState::paused, Reason::user, kWaitsUntilResumed, now);
  } else if (is_active(job.state)) {
    if (!restart && !job.stop_goal) {
      throw conflict(fmt::format(
          "job {} is {}; pausing ends its attempt and it starts over when resumed, so add "
          "--restart if you mean that",
          number_of(job.id), word_for(job.state)));
    }
    stop(job, StopGoal::pause, Reason::user, "being paused", now);
  }
}

void resume(Job& job, Time now) {
  if (is_finished(job.state)) {
    throw already_finished(job, "; use `corq retry` to run it again");
  }
  refuse_if_being_cancelled(job);
  if (job.state == JobState::paused) {
    wait_again(job, "resumed", now);
  } else if (job.stop_goal && job.stop_goal != StopGoal::preempt) {
    stop(job, StopGoal::requeue, Reason::user, "resumed; it is queued again once it has stopped",
         now);
  } else {
    throw conflict(fmt::format("job {} is {}, not paused", number_of(job.id), word_for(job.state)));
  }
}

void requeue(Job& job, Time now) {
  if (is_finished(job.state)) {
    throw already_finished(job, "; use `corq retry` to run it again");
  }
  refuse_if_being_cancelled(job);
  // A script may ask for this in its handler of the signal that pauses it.
  if (is_active(job.state) && !job.stop_goal) {
    stop(job, StopGoal::requeue, Reason::user, "it is queued again once it has stopped", now);
  }
}

void retry(Job& job, JobSpec spec, const std::string& changed, Time now) {
  if (!is_finished(job.state)) {
    throw conflict(fmt::format("job {} is {}; only a finished job can be retried",
                               number_of(job.id), word_for(job.state)));
  }
  job.spec = std::move(spec);
  job.retry_at.reset();
  job.retries_used = 0;
  job.losses_in_a_row = 0;
  job.timeouts_requeued = 0;
  job.needs_approval = false;
  job.awaits_dependencies = !job.spec.terms->after.empty();
  enter(job, JobState::queued, std::nullopt,
        changed.empty() ? "retried" : "retried with " + changed, now);
}

void update(Job& job, JobSpec spec, const std::string& changed, Time now) {
  if (is_finished(job.state)) {
    throw already_finished(job, "; `corq retry` takes the same options");
  }
  if (is_active(job.state) && fixed_at_start(spec) != fixed_at_start(job.spec)) {
    throw conflict(fmt::format(
        "job {} is {}, so only its {}time, name, priority, retries and notifications can change; "
        "pause it with --restart first to change more",
        number_of(job.id), word_for(job.state), job.spec.is_service ? "replicas, " : ""));
  }
  if (job.state == JobState::stopping && spec.time_limit != job.spec.time_limit) {
    throw conflict(
        fmt::format("job {} is already stopping, so its time cannot change", number_of(job.id)));
  }
  const bool is_scaled = service::is_serving(job) && spec.replicas != job.spec.replicas;
  if (spec != job.spec && !(is_scaled && job.history.size() >= service::kLongestHistory)) {
    remark(job, "updated: " + changed, now);
  }
  job.spec = std::move(spec);
  if (service::is_serving(job)) {
    resize_service(job);
  }
}

}  // namespace corq::lifecycle
