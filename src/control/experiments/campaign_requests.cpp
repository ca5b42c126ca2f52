#include <fmt/core.h>

#include <algorithm>

#include "control/experiments/campaign.h"
#include "model/hold.h"
#include "model/lifecycle.h"
#include "spec/text.h"

namespace corq::control {
namespace {

std::string describe_halt(Reason why, const std::string& team) {
  switch (why) {
    case Reason::admin:
      return "cancelled by an admin";
    case Reason::team_deleted:
      return fmt::format("cancelled, since team {} was removed", team);
    case Reason::fail_fast:
      return "cancelled, since another job had failed";
    case Reason::deadline:
      return "stopped, since the deadline had come";
    default:
      return "cancelled by its owner";
  }
}

}  // namespace

void Campaign::refuse_if_finished() const {
  if (is_finished(record_.state)) {
    throw conflict(fmt::format("experiment {} has already finished ({})", name_of(record_.id),
                               word_for(record_.state)));
  }
}

void Campaign::change_active(Time now, const std::function<void(Job&)>& edit) {
  for (const auto& [number, since] : std::map(active_since_)) {
    host_.change(record_.job_at(number), now, edit);
  }
}

void Campaign::cancel(Reason why, bool force, Time now) {
  if (record_.state == JobState::cancelled) {
    // Or else a retry of what it waited for would bring it back.
    if (record_.halt == Reason::dependency) {
      is_changed_ = true;
      record_.halt = why;
      record_.message = describe_halt(why, record_.team);
    }
    return;
  }
  drop_waiting(why, describe_halt(why, record_.team), now);
  change_active(now, [&](Job& job) { lifecycle::cancel(job, force, now, why); });
}

void Campaign::drop_waiting(Reason why, std::string message, Time now) {
  refuse_if_finished();
  is_changed_ = true;
  record_.halt = why;
  record_.message = std::move(message);
  // A retry may bring its jobs back, and their rows do not remember which were paused.
  if (why == Reason::dependency && progress_.counts()[JobState::paused] > 0) {
    record_.is_paused = true;
  }
  shift(all(), [](const Member& member) { return !is_finished(member.state); },
        {now, JobState::cancelled, why, record_.message});
}

void Campaign::pause(bool restart, Time now) {
  refuse_if_finished();
  if (record_.halt) {
    throw conflict(fmt::format("experiment {} is being cancelled", name_of(record_.id)));
  }
  is_changed_ = true;
  record_.is_paused = true;
  next_pacing_ = {};
  if (restart) {
    change_active(now, [&](Job& job) {
      if (job.stop_goal != StopGoal::cancel && job.stop_goal != StopGoal::kill) {
        lifecycle::pause(job, true, now);
      }
    });
  }
}

void Campaign::hold(Time now) {
  refuse_if_finished();
  shift(all(), [](const Member& member) { return is_waiting(member.state); },
        {now, JobState::paused, Reason::user, kWaitsUntilResumed});
}

void Campaign::resume(Time now) {
  refuse_if_finished();
  const auto is_paused = [](const Member& member) { return member.state == JobState::paused; };
  if (!record_.is_paused && progress_.counts()[JobState::paused] == 0) {
    throw conflict(fmt::format("experiment {} is {}, not paused", name_of(record_.id),
                               word_for(record_.state)));
  }
  is_changed_ = true;
  record_.is_paused = false;
  next_pacing_ = {};
  shift(all(), is_paused, {.at = now, .message = "resumed"});
  lift_holds_of_cancelled(now);
  change_active(now, [&](Job& job) {
    if (job.stop_goal == StopGoal::pause) {
      lifecycle::resume(job, now);
    }
  });
}

/// Or a retry would bring them back paused.
void Campaign::lift_holds_of_cancelled(Time now) {
  for (std::int64_t number = 0; number < record_.size; ++number) {
    if (keeps_hold_while_cancelled(number)) {
      host_.change(record_.job_at(number), now,
                   [](Job& job) { job.message.erase(0, kWasPaused.size()); });
    }
  }
}

void Campaign::approve(const std::string& approver, Time now) {
  refuse_if_finished();
  is_changed_ = true;
  record_.is_approved = true;
  shift(all(), [](const Member& member) { return member.state == JobState::unapproved; },
        {.at = now, .message = "approved by " + approver});
}

void Campaign::set_rules(const Rules& rules) {
  refuse_if_finished();
  is_changed_ = true;
  record_.is_at_risk = record_.is_at_risk && rules.deadline == record_.rules.deadline;
  record_.rules = rules;
  outlook_ = {};
  next_pacing_ = {};
}

std::int64_t Campaign::retry(const Rerun& rerun, Time now) {
  const Event retried{.at = now, .message = "retried"};
  std::int64_t count = 0;
  if (rerun.from) {
    const std::vector<std::size_t> stages = stages_from(*rerun.from);
    for (const auto& [number, since] : active_since_) {
      const std::size_t stage = blueprint_->position_of(number).stage;
      if (std::ranges::binary_search(stages, stage)) {
        throw conflict(fmt::format("job {} ({}) still runs; wait for it, or cancel it first",
                                   number_of(record_.job_at(number)),
                                   blueprint_->stages[stage].name));
      }
    }
    const auto has_ended = [](const Member& member) { return is_finished(member.state); };
    for (std::int64_t row = 0; row < size_of(blueprint_->rows); ++row) {
      for (const std::size_t stage : stages) {
        const std::int64_t first = blueprint_->number_at(row, stage);
        count +=
            shift({first, first + size_of(blueprint_->stages[stage].sweep)}, has_ended, retried);
      }
    }
  } else {
    const auto is_wanted = [&](const Member& member) {
      if (member.state == JobState::cancelled) {
        return member.reason == Reason::fail_fast ||
               (rerun.takes_cancelled && !is_spared(member.state, member.reason));
      }
      return member.state == JobState::failed || member.state == JobState::error;
    };
    count = shift(all(), is_wanted, retried);
  }
  if (count == 0) {
    const bool has_cancelled = progress_.counts()[JobState::cancelled] > record_.spared;
    throw conflict(fmt::format("experiment {} has no {} job to run again{}", name_of(record_.id),
                               rerun.from ? "such finished" : "failed",
                               has_cancelled ? "; --cancelled takes the cancelled ones" : ""));
  }
  lift_halt(now);
  return count;
}

/// That stage, or those of that nested pipeline, and all that follow them. In order.
std::vector<std::size_t> Campaign::stages_from(const std::string& name) const {
  const std::vector<Stage>& all_stages = blueprint_->stages;
  std::vector<std::size_t> found;
  std::vector<bool> is_found(all_stages.size());
  std::vector<std::string_view> names;
  for (std::size_t stage = 0; stage < all_stages.size(); ++stage) {
    const std::string& own = all_stages[stage].name;
    names.emplace_back(own);
    if (!own.empty() && (own == name || own.starts_with(name + '/'))) {
      found.push_back(stage);
      is_found[stage] = true;
    }
  }
  if (found.empty()) {
    throw invalid(blueprint_->kind == ExperimentKind::sweep
                      ? fmt::format("{} is a sweep, so it has no stages", name_of(record_.id))
                      : fmt::format("{} has no stage {}{}", name_of(record_.id),
                                    spec::in_quotes(name), spec::suggestion(name, names)));
  }
  for (std::size_t next = 0; next < found.size(); ++next) {
    for (const std::size_t child : progress_.children_of(found[next])) {
      if (!is_found[child]) {
        is_found[child] = true;
        found.push_back(child);
      }
    }
  }
  std::ranges::sort(found);
  return found;
}

/// A job that is queued again must be able to start.
void Campaign::lift_halt(Time now) {
  is_changed_ = true;
  if (std::exchange(record_.halt, std::nullopt)) {
    record_.message.clear();
  }
  if (record_.rules.deadline && *record_.rules.deadline <= now) {
    record_.rules.stops_at_deadline = false;
  }
  next_pacing_ = {};
}

void Campaign::meet_dependencies() {
  is_changed_ = true;
  record_.awaits_dependencies = false;
  next_pacing_ = {};
}

void Campaign::revive_after_dependency(Time now) {
  lift_halt(now);
  shift(all(), [](const Member& member) { return member.reason == Reason::dependency; },
        {.at = now, .message = "queued again with what it waits for"});
}

}  // namespace corq::control
