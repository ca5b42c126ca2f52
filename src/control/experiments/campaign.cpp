#include "control/experiments/campaign.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/hold.h"
#include "model/letdown.h"
#include "model/lifecycle.h"
#include "model/plural.h"
#include "spec/masking.h"
#include "spec/sweep/expansion.h"

namespace corq::control {
namespace {

bool is_unfinished(const Member& member) {
  return !is_finished(member.state);
}

Time start_of_attempt(const Job& job) {
  const auto start = std::find_if(job.history.rbegin(), job.history.rend(), [](const Event& event) {
    return event.state == JobState::starting;
  });
  return start == job.history.rend() ? job.submitted_at : start->at;
}

void append_ranges(std::vector<IdRange>& ranges, const std::vector<IdRange>& later) {
  for (const IdRange& range : later) {
    if (number_of(ranges.back().last) + 1 == number_of(range.first)) {
      ranges.back().last = range.last;
    } else {
      ranges.push_back(range);
    }
  }
}

void append_shift(std::vector<Shift>& shifts, Shift shift) {
  // A batch may do the same to each of a million rows.
  Shift* const last = shifts.empty() ? nullptr : &shifts.back();
  if (last != nullptr && last->event == shift.event &&
      last->ranges.back().last < shift.ranges.front().first) {
    append_ranges(last->ranges, shift.ranges);
  } else {
    shifts.push_back(std::move(shift));
  }
}

/// What `event` is for a job that was paused, so that its hold outlasts the end and the retry of
/// another. Nothing where it is the same as for any job.
std::optional<Event> keeping_hold(Event event, const Experiment& experiment) {
  if (event.state == JobState::queued) {
    return Event{event.at, JobState::paused, Reason::user, kWaitsUntilResumed};
  }
  const bool is_for_another = event.reason == Reason::dependency ||
                              event.reason == Reason::condition ||
                              event.reason == Reason::fail_fast;
  // One that is called off as a whole comes back paused as a whole.
  if (!is_for_another || experiment.halt == Reason::dependency) {
    return std::nullopt;
  }
  event.message.insert(0, kWasPaused);
  return event;
}

/// For an experiment that has ended by itself.
std::string describe_end(const Experiment& experiment) {
  const std::int64_t failed =
      experiment.counts[JobState::failed] + experiment.counts[JobState::error];
  const std::int64_t cancelled = experiment.counts[JobState::cancelled] - experiment.spared;
  if (failed == 0 && cancelled == 0) {
    return "";
  }
  return fmt::format("{} of {} {}", failed > 0 ? failed : cancelled,
                     format_count(experiment.size, "job"),
                     failed > 0 ? "failed" : "did not run to the end");
}

}  // namespace

Campaign::Campaign(JobHost& host, StoredExperiment stored, std::optional<PoolRules> pool)
    : host_(host),
      record_(std::move(stored.record)),
      blueprint_(std::move(stored.blueprint)),
      pool_(pool),
      progress_(blueprint_, stored.members),
      halving_(*blueprint_, record_.first_job, stored.rungs) {
  progress_.sum_up(record_);
  stored_record_ = record_;
}

bool Campaign::has_job(JobId id) const {
  return number_of_job(id) >= 0 && number_of_job(id) < record_.size;
}

void Campaign::note(const Job& before, const Job& after, Time now) {
  const std::int64_t number = number_of_job(after.id);
  is_changed_ = true;
  progress_.set(number, {after.state, after.reason, true});
  if (!is_waiting(after.state)) {
    offered_.erase(number);
  }
  if (is_finished(before.state) && !is_finished(after.state)) {
    lift_halt(now);
  }
  if (is_active(after.state)) {
    note_active(after);
    judge_rungs(before, after);
  }
  if (!is_active(before.state) || is_active(after.state)) {
    return;
  }
  judge_rungs(before, after);
  const Time since = active_since_.extract(number).mapped();
  if (after.state == JobState::succeeded || after.reason == Reason::halving) {
    record_.run_times.add(std::max(after.finished_at.value_or(now) - since, Duration::zero()));
  } else if (after.state == JobState::failed || after.state == JobState::error) {
    first_failure_ = first_failure_.value_or(after.id);
  } else if (is_waiting(after.state) && after.retry_at > now) {
    delay(number, *after.retry_at);
  }
}

void Campaign::note_active(const Job& job) {
  active_since_.try_emplace(number_of_job(job.id), start_of_attempt(job));
}

void Campaign::judge_rungs(const Job& before, const Job& after) {
  const Objective& objective = after.spec.trial->objective;
  if (!objective.has_halving || !is_active(before.state)) {
    return;
  }
  const std::vector<std::string> rungs = findings_of(after).rungs;
  bool is_hopeless = false;
  for (std::size_t rung = 0; rung < rungs.size(); ++rung) {
    const store::RungScore score{after.id, rung, score_of(objective, rungs[rung])};
    // Where several come at once, it has outrun the earlier verdicts.
    is_hopeless = halving_.is_hopeless(score, objective.factor);
  }
  // Whoever has retried a stopped trial wants to see its end.
  if (is_hopeless && std::ranges::count(after.attempts, Reason::halving, &Attempt::reason) == 0) {
    hopeless_.push_back(after.id);
  }
}

News Campaign::tend(Time now) {
  enforce_rules(now);
  follow_graph(now);
  // An offer may end a job, if its team is gone.
  do {
    offer_more(now);
  } while (follow_graph(now));
  sum_up(now);
  review_pace(now);
  assign_standings();
  return std::exchange(news_, {});
}

std::optional<Time> Campaign::next_due() const {
  if (is_finished(record_.state)) {
    return std::nullopt;
  }
  Time due = delays_.empty() ? Time::max() : delays_.begin()->first;
  if (record_.rules.deadline && !record_.halt) {
    due = std::min(due, next_pacing_);
    due = record_.rules.stops_at_deadline ? std::min(due, *record_.rules.deadline) : due;
  }
  return due == Time::max() ? std::nullopt : std::optional(due);
}

void Campaign::enforce_rules(Time now) {
  for (const JobId id : std::exchange(hopeless_, {})) {
    if (active_since_.contains(number_of_job(id))) {
      host_.change(id, now, [&](Job& job) { lifecycle::cancel(job, false, now, Reason::halving); });
    }
  }
  const std::optional<JobId> failure = std::exchange(first_failure_, std::nullopt);
  if (progress_.counts().sum(is_finished) == record_.size) {
    return;
  }
  if (record_.halt) {
    // A job that was let finish may have asked for another attempt.
    if (progress_.counts().sum(is_waiting) > 0) {
      shift(all(), is_unfinished, {now, JobState::cancelled, record_.halt, record_.message});
    }
  } else if (failure && record_.rules.fails_fast) {
    cancel(Reason::fail_fast, false, now);
    record_.message = fmt::format("stopped, since job {} failed", number_of(*failure));
  } else if (record_.rules.stops_at_deadline && record_.rules.deadline &&
             now >= *record_.rules.deadline) {
    cancel(Reason::deadline, false, now);
  }
}

/// False if there was nothing to follow.
bool Campaign::follow_graph(Time now) {
  bool has_followed = false;
  while (const auto cell = record_.halt ? std::nullopt : progress_.take_changed_cell()) {
    review_cell(*cell, now);
    has_followed = true;
  }
  return has_followed;
}

void Campaign::review_cell(Cell cell, Time now) {
  const Span span = progress_.span_of(cell);
  const Prospect prospect = progress_.prospect(cell);
  const std::string& cause = blueprint_->stages[progress_.cause(cell)].name;
  std::optional<Event> verdict;
  if (prospect == Prospect::doomed) {
    verdict = {now, JobState::cancelled, Reason::dependency,
               describe_letdown(cause, Letdown::did_not_succeed)};
  } else if (prospect == Prospect::skipped) {
    verdict = {now, JobState::cancelled, Reason::condition,
               fmt::format("left out, since {} was", cause)};
  } else if (const auto failed =
                 prospect == Prospect::clear ? failed_condition(cell) : std::nullopt) {
    verdict = {now, JobState::cancelled, Reason::condition, "left out, since " + *failed};
  }
  const auto is_affected = [&](const Member& member) {
    const bool is_called_off =
        member.state == JobState::cancelled &&
        (member.reason == Reason::dependency || member.reason == Reason::condition);
    return verdict ? is_unfinished(member) || (is_called_off && member.reason != verdict->reason)
                   : is_called_off;
  };
  const bool is_open = prospect == Prospect::clear && !verdict;
  progress_.set_gate(cell, is_open);
  if (!is_open) {
    withdraw(span);
  }
  shift(span, is_affected,
        verdict.value_or(Event{.at = now, .message = "queued again with what it waits for"}));
}

std::optional<std::string> Campaign::failed_condition(Cell cell) const {
  for (const Condition& condition : blueprint_->stages[progress_.stage_of(cell)].when) {
    const JobId id = record_.job_at(progress_.span_beside(cell, condition.stage).first);
    const Findings findings = findings_of(spec::masked(host_.job(id)));
    if (condition.holds_for(findings)) {
      continue;
    }
    const std::string& stage = blueprint_->stages[condition.stage].name;
    const auto reading = findings.results.find(condition.name);
    return reading == findings.results.end()
               ? fmt::format("{} reported no {}", stage, condition.name)
               : fmt::format("{}.{} is {}, and not {} {}", stage, condition.name,
                             reading->second.value, word_for(condition.comparison),
                             condition.value);
  }
  return std::nullopt;
}

bool Campaign::keeps_hold_while_cancelled(std::int64_t number) const {
  const Member& member = progress_.member(number);
  return member.state == JobState::cancelled && member.is_stored &&
         host_.job(record_.job_at(number)).message.starts_with(kWasPaused);
}

std::int64_t Campaign::shift(Span span, const Chooser& is_chosen, const Event& event) {
  const std::optional<Event> for_paused = keeping_hold(event, record_);
  Shift usual{event};
  Shift paused{for_paused.value_or(Event())};
  std::int64_t count = 0;
  for (std::int64_t number = span.first; number < span.end; ++number) {
    const Member& member = progress_.member(number);
    if (is_active(member.state) || !is_chosen(member)) {
      continue;
    }
    ++count;
    const JobId id = record_.job_at(number);
    const bool is_kept =
        for_paused && (member.state == JobState::paused ? is_finished(event.state)
                                                        : keeps_hold_while_cancelled(number));
    Shift& shift = is_kept ? paused : usual;
    if (host_.held(id) != nullptr) {
      host_.change(id, event.at, [&](Job& job) { apply_shift(job, shift.event); });
    } else {
      shift.add(id);
      // The hold is in its row alone, so that must be read from now on.
      progress_.set(number, {shift.event.state, shift.event.reason, member.is_stored || is_kept});
    }
  }
  for (Shift* shift : {&usual, &paused}) {
    if (!shift->ranges.empty()) {
      is_changed_ = true;
      news_.shifted.push_back({shift->ranges.front().first, shift->ranges.back().last});
      news_.has_revived_jobs = news_.has_revived_jobs || !is_finished(event.state);
      append_shift(shifts_, std::move(*shift));
    }
  }
  return count;
}

void Campaign::sum_up(Time now) {
  progress_.sum_up(record_);
  const JobState before = std::exchange(record_.state, state_by_counts(record_));
  is_changed_ = is_changed_ || record_.state != before;
  if (is_finished(record_.state) == is_finished(before)) {
    return;
  }
  (is_finished(before) ? news_.has_revived : news_.has_ended) = true;
  record_.finished_at = is_finished(before) ? std::nullopt : std::optional(now);
  if (!record_.halt) {
    record_.message = is_finished(before) ? "" : describe_end(record_);
  }
}

std::optional<Job> Campaign::plain_job(JobId id) const {
  const Member& member = progress_.member(number_of_job(id));
  if (member.is_stored || member.state != JobState::queued) {
    return std::nullopt;
  }
  return spec::member_job(record_, *blueprint_, number_of_job(id));
}

Job Campaign::brought_up_to_date(JobId id, std::optional<Job> stored) const {
  Job job = stored ? std::move(*stored) : spec::member_job(record_, *blueprint_, number_of_job(id));
  for (const Shift& shift : shifts_) {
    if (shift.covers(id)) {
      apply_shift(job, shift.event);
    }
  }
  return job;
}

bool Campaign::has_changes() const {
  return is_changed_;
}

void Campaign::write_changes(store::Database& database) const {
  for (const Shift& shift : shifts_) {
    store::write_shift(database, shift);
  }
  for (const store::RungScore& score : halving_.unstored()) {
    store::insert_rung(database, score);
  }
  store::update_experiment(database, record_);
}

void Campaign::commit() {
  progress_.commit();
  halving_.commit();
  shifts_.clear();
  stored_record_ = record_;
  is_changed_ = false;
}

void Campaign::roll_back() {
  withdraw(all());
  progress_.roll_back();
  halving_.roll_back();
  record_ = stored_record_;
  active_since_.clear();
  delayed_until_.clear();
  delays_.clear();
  hopeless_.clear();
  first_failure_.reset();
  news_ = {};
  shifts_.clear();
  next_pacing_ = {};
  is_changed_ = false;
}

}  // namespace corq::control
