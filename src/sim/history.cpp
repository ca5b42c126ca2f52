#include "sim/history.h"

#include <fmt/format.h>

#include <algorithm>

#include "model/service.h"

namespace corq::sim {
namespace {

/// When the job began to wait for the run that ended it. A retry is a new submission, but being
/// put back by the scheduler is not.
Time submission_of(const Job& job) {
  Time at = std::max(job.submitted_at, job.spec.begin.value_or(job.submitted_at));
  for (std::size_t i = 1; job.attempts.size() > 1 && i < job.history.size(); ++i) {
    const Event& event = job.history[i];
    const bool was_put_back = event.reason == Reason::preempted || event.reason == Reason::lost;
    if (is_waiting(event.state) && !is_waiting(job.history[i - 1].state) && !was_put_back) {
      at = std::max(at, event.at);
    }
  }
  // The clock may have been set back meanwhile.
  return std::min(at, *job.started_at);
}

/// A team's maximum is left to the team's rules, which a simulation may change.
std::optional<Duration> own_limit_of(const Job& job) {
  const bool is_the_teams = job.time_is_capped() && job.caps.time_set_for.starts_with("team ");
  return is_the_teams ? job.spec.time_limit : job.time_limit();
}

/// The server predicts an unnamed job's run time by its command, which a trace does not hold.
std::string name_of(const JobSpec& spec) {
  return spec.name.empty() ? fmt::to_string(fmt::join(spec.command, " ")) : spec.name;
}

/// A service runs with as many of its replicas as fit, and a trace's job needs all of its own.
int replicas_of(const Job& job) {
  if (!job.spec.is_service || job.attempts.empty()) {
    return job.spec.replicas;
  }
  const auto seats = std::ranges::count_if(job.attempts.back().replicas, service::holds_seat);
  return std::clamp(static_cast<int>(seats), 1, job.spec.replicas);
}

const char* why_skipped(const Job& job) {
  if (!is_finished(job.state)) {
    return "had not finished";
  }
  const bool has_run = std::ranges::any_of(
      job.attempts, [](const Attempt& attempt) { return attempt.started_at.has_value(); });
  return has_run ? "were to run again, and never did" : "never ran";
}

Stint stint_of(std::size_t job, Time start, Time end, Stint::End how) {
  return {job, start.time_since_epoch(), std::max(start, end).time_since_epoch(), how};
}

}  // namespace

void History::set_site(Site site) {
  for (Node& node : site.nodes) {
    node.fault.clear();
    for (Gpu& gpu : node.gpus) {
      gpu.state = GpuState::ready;
    }
  }
  trace.site = std::move(site);
}

void History::add(const Job& job) {
  if (!job.started_at || !job.finished_at) {
    ++trace.skipped[why_skipped(job)];
    return;
  }
  const std::size_t place = trace.jobs.size();
  const Time submitted = submission_of(job);
  for (std::size_t i = 0; i + 1 < job.attempts.size(); ++i) {
    const Attempt& earlier = job.attempts[i];
    const bool was_preempted = earlier.outcome == Outcome::preempted;
    if (earlier.started_at >= submitted && (was_preempted || earlier.outcome == Outcome::lost)) {
      stints.push_back(stint_of(place, *earlier.started_at, earlier.finished_at.value(),
                                was_preempted ? Stint::End::preempted : Stint::End::lost));
    }
  }
  const Stint& last = stints.emplace_back(
      stint_of(place, *job.started_at, *job.finished_at,
               job.reason == Reason::timeout ? Stint::End::timed_out : Stint::End::finished));

  TraceJob& past = trace.jobs.emplace_back(TraceJob{.id = std::to_string(number_of(job.id)),
                                                    .user = job.user,
                                                    .team = job.spec.team,
                                                    .name = name_of(job.spec),
                                                    .submit = submitted.time_since_epoch(),
                                                    .duration = last.end - last.start,
                                                    .resources = job.spec.resources,
                                                    .replicas = replicas_of(job),
                                                    .roles = job.spec.roles,
                                                    .time_limit = own_limit_of(job),
                                                    .grace = job.grace(),
                                                    .priority = job.spec.priority,
                                                    .preemptible = job.spec.preemptible});
  for (Role& role : past.roles) {
    role.command = {};
  }
}

}  // namespace corq::sim
