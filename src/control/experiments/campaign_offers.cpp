#include <fmt/core.h>

#include <algorithm>

#include "control/experiments/campaign.h"

#include "control/approval.h"
#include "control/wants_room.h"
#include "model/format.h"
#include "os/log.h"
#include "spec/instants.h"
#include "spec/sweep/expansion.h"

namespace corq::control {
namespace {

/// Nodes and quotas change without a word to the experiment.
constexpr Duration kLongestPacingPause = std::chrono::seconds(2);

/// Planning takes a look at each running job, so many of them make it seldom.
constexpr std::int64_t kJobsPacedInAMillisecond = 20;

/// An offer may be withdrawn and made again, which must not undo an admin's word.
bool was_just_approved(const Job& job) {
  return job.history.back().message.starts_with("approved by ");
}

/// The most stages that have yet to start one after the other, in the last row.
std::int64_t longest_chain_ahead(const Blueprint& blueprint, const Progress& progress) {
  const std::vector<Stage>& stages = blueprint.stages;
  std::vector<std::size_t> parents_left(stages.size());
  std::vector<std::size_t> reached;
  for (std::size_t stage = 0; stage < stages.size(); ++stage) {
    parents_left[stage] = stages[stage].after.size();
    if (parents_left[stage] == 0) {
      reached.push_back(stage);
    }
  }
  const std::int64_t last_row = blueprint.size() - blueprint.jobs_in_a_row();
  std::vector<std::int64_t> chain(stages.size());
  for (std::size_t next = 0; next < reached.size(); ++next) {
    const std::size_t stage = reached[next];
    const std::int64_t last_job = last_row + stages[stage].first + size_of(stages[stage].sweep) - 1;
    chain[stage] += is_waiting(progress.member(last_job).state) ? 1 : 0;
    for (const std::size_t child : progress.children_of(stage)) {
      chain[child] = std::max(chain[child], chain[stage]);
      if (--parents_left[child] == 0) {
        reached.push_back(child);
      }
    }
  }
  return std::ranges::max(chain);
}

/// The planner takes the jobs for independent, but no number of workers shortens a chain.
void allow_for_chain(Outlook& outlook, const Rules& rules, std::int64_t stages, Duration each,
                     Time now) {
  const Time finish = now + each * stages;
  if (outlook.estimated_finish) {
    outlook.estimated_finish = std::max(*outlook.estimated_finish, finish);
  }
  if (outlook.can_meet_deadline == true && stages > 1 && finish > rules.deadline) {
    outlook.can_meet_deadline = false;
    outlook.trouble =
        fmt::format("{} stages of about {} each have yet to run one after the other", stages,
                    format_duration(std::chrono::ceil<std::chrono::seconds>(each)));
  }
}

}  // namespace

bool Campaign::is_held() const {
  return record_.is_paused || record_.halt || record_.awaits_dependencies;
}

/// How many jobs may be on offer.
std::int64_t Campaign::room() const {
  const std::int64_t cap = record_.rules.parallel.value_or(kMostJobsInAnExperiment);
  return is_held() ? 0 : std::clamp(cap - std::ssize(active_since_), std::int64_t{0}, kMostOffered);
}

bool Campaign::has_run_dry() const {
  return offered_.empty() && room() > 0 && progress_.ready_count() > 0;
}

void Campaign::delay(std::int64_t number, Time until) {
  progress_.take(number);
  delayed_until_[number] = until;
  delays_.emplace(until, number);
}

void Campaign::offer_more(Time now) {
  for (; !delays_.empty() && delays_.begin()->first <= now; delays_.erase(delays_.begin())) {
    const std::int64_t number = delays_.begin()->second;
    delayed_until_.erase(number);
    if (!offered_.contains(number)) {
      progress_.put_back(number);
    }
  }
  while (std::ssize(offered_) > room()) {
    withdraw({*offered_.rbegin(), record_.size});
  }
  while (progress_.ready_count() > 0 && room() > 0) {
    const std::int64_t next = progress_.first_ready();
    if (std::ssize(offered_) == room()) {
      // A pipeline's next stage, or a job that is tried again, goes before those behind it.
      if (next > *offered_.rbegin()) {
        return;
      }
      withdraw({*offered_.rbegin(), record_.size});
    }
    progress_.take(next);
    offer(next, now);
  }
}

void Campaign::offer(std::int64_t number, Time now) {
  const JobId id = record_.job_at(number);
  Job job = host_.job(id);
  if (job.retry_at > now) {
    delay(number, *job.retry_at);
    return;
  }
  const bool grows = job.spec.terms->memory_growth.has_value();
  offered_.insert(number);
  typical_stage_ = blueprint_->position_of(number).stage;
  news_.has_offered = true;
  const bool is_approved =
      was_just_approved(job) || (record_.is_approved && !asks_for_more(job.spec, typical_spec()));
  host_.offer(std::move(job), is_approved, now);
  if (grows && offered_.contains(number)) {
    host_.change(id, now, [&](Job& live) { measure_inputs(live.spec, number); });
  }
}

/// Only now is it known how large the outputs are that the job takes.
void Campaign::measure_inputs(JobSpec& spec, std::int64_t number) const {
  const Cell cell = progress_.cell_of(number);
  for (Input& input : spec.routine.edit().inputs) {
    for (const Edge& edge : blueprint_->stages[progress_.stage_of(cell)].after) {
      if (input.stage.empty() || blueprint_->stages[edge.stage].name != input.stage) {
        continue;
      }
      input.size = Bytes();
      const Span makers = progress_.span_beside(cell, edge.stage);
      for (std::int64_t maker = makers.first; maker < makers.end; ++maker) {
        const Findings findings = findings_of(host_.job(record_.job_at(maker)));
        for (const StoredOutput& output : findings.outputs) {
          *input.size += output.name == input.output ? output.size : Bytes();
        }
      }
    }
  }
  spec::grow_memory(spec);
}

void Campaign::withdraw(Span span) {
  auto entry = offered_.lower_bound(span.first);
  while (entry != offered_.end() && *entry < span.end) {
    const std::int64_t number = *entry;
    entry = offered_.erase(entry);
    progress_.put_back(number);
    host_.withdraw(record_.job_at(number));
  }
}

Pace Campaign::pace(Time now) const {
  sched::Workload load{.waiting = record_.left() - std::ssize(active_since_),
                       .estimate = record_.rules.estimate,
                       .finished = record_.run_times};
  load.running.reserve(active_since_.size());
  for (const auto& [number, since] : active_since_) {
    load.running.push_back(std::max(now - since, Duration::zero()));
  }
  const JobSpec& spec = typical_spec();
  Capacity capacity{host_.scheduler().most_at_once(spec)};
  if (pool_) {
    const std::int64_t on_all_nodes =
        host_.scheduler().most_on_a_node(spec) * pool_->max_nodes / replica_count(spec);
    capacity = on_all_nodes > capacity.most ? Capacity{on_all_nodes, true} : capacity;
  }
  const Rules& rules = record_.rules;
  const std::optional<Duration> each = sched::expected_run_time(load);
  const Time start = active_since_.empty() ? std::max(now, spec.begin.value_or(now)) : now;
  Pace found = pace_of(
      rules, {std::move(load), capacity, is_held(), outlook_.can_meet_deadline == false}, start);
  if (rules.deadline > now && rules.deadline <= start) {
    found.outlook.trouble = "its jobs begin only at " + spec::format_time_with_offset(start);
  }
  if (each && blueprint_->kind == ExperimentKind::pipeline) {
    allow_for_chain(found.outlook, rules, longest_chain_ahead(*blueprint_, progress_), *each,
                    start);
  }
  return found;
}

void Campaign::review_pace(Time now) {
  if (!record_.rules.deadline || record_.halt || is_finished(record_.state)) {
    outlook_ = {};
    return;
  }
  const Duration least_pause(std::ssize(active_since_) / kJobsPacedInAMillisecond);
  if (is_changed_) {
    next_pacing_ = std::min(next_pacing_, paced_at_ + least_pause);
  }
  if (now < next_pacing_ && now >= paced_at_) {
    return;
  }
  const Pace fresh = pace(now);
  const Outlook& outlook = fresh.outlook;
  if (outlook.can_meet_deadline != outlook_.can_meet_deadline.value_or(true)) {
    os::log::info(fmt::format("experiment {} {}", name_of(record_.id),
                              outlook.trouble.empty()
                                  ? "can meet its deadline again"
                                  : "cannot meet its deadline: " + outlook.trouble));
  }
  news_.has_new_outlook = news_.has_new_outlook ||
                          outlook.can_meet_deadline != outlook_.can_meet_deadline ||
                          outlook.workers_needed != outlook_.workers_needed;
  outlook_ = outlook;
  if (outlook.can_meet_deadline == false && !std::exchange(record_.is_at_risk, true)) {
    is_changed_ = true;
  }
  paced_at_ = now;
  constexpr Duration kShortestPause(50);
  next_pacing_ = now + std::clamp(fresh.review_in, kShortestPause, kLongestPacingPause);
}

void Campaign::assign_standings() {
  std::int64_t lacking = outlook_.workers_needed.value_or(0) - std::ssize(active_since_);
  for (const std::int64_t number : offered_) {
    const Standing with_deadline = lacking-- > 0 ? Standing::urgent : Standing::spare;
    host_.set_standing(record_.job_at(number),
                       outlook_.can_meet_deadline == true ? with_deadline : Standing::usual);
  }
}

std::int64_t Campaign::workers_wanted() const {
  const std::int64_t active = std::ssize(active_since_);
  if (is_held()) {
    return active;
  }
  const std::int64_t eager = std::ranges::count_if(offered_, [&](std::int64_t number) {
    return wants_room(*host_.held(record_.job_at(number)), host_.scheduler());
  });
  // What holds back some of those on offer would hold back those behind them too.
  const std::int64_t behind =
      eager == std::ssize(offered_) ? progress_.ready_count() + std::ssize(delayed_until_) : 0;
  const std::int64_t able = active + eager + behind;
  return std::min(able, outlook_.workers_needed.value_or(record_.rules.parallel.value_or(able)));
}

Wait Campaign::why(JobId id) const {
  const std::int64_t number = number_of_job(id);
  const std::string name = name_of(record_.id);
  if (record_.is_paused) {
    return {Reason::parallelism, fmt::format("experiment {} is paused", name)};
  }
  if (progress_.is_behind_gate(number)) {
    const Cell cell = progress_.cell_of(number);
    const std::size_t cause = progress_.cause(cell);
    return {.reason = Reason::dependency,
            .message = "waits for " + blueprint_->stages[cause].name,
            .blocked_by = {record_.job_at(progress_.span_beside(cell, cause).first)}};
  }
  if (const auto until = delayed_until_.find(number); until != delayed_until_.end()) {
    return {Reason::retry_delay,
            "is tried again at " + spec::format_time_with_offset(until->second)};
  }
  if (const auto cap = record_.rules.parallel; cap && room() < kMostOffered) {
    return {Reason::parallelism, fmt::format("experiment {} runs at most {} at once", name, *cap)};
  }
  return {Reason::priority, fmt::format("earlier jobs of experiment {} go first", name)};
}

Experiment Campaign::view(Time now) const {
  Experiment shown = record_;
  if (is_finished(shown.state) || shown.halt) {
    return shown;
  }
  shown.outlook = pace(now).outlook;
  if (shown.outlook.can_meet_deadline == true && !shown.outlook.estimated_finish) {
    // It is held back, or there is no run time to go by.
    shown.outlook.can_meet_deadline.reset();
  }
  if (shown.is_paused) {
    shown.message = "no more of its jobs start until it is resumed";
  } else if (is_waiting(shown.state) && !offered_.empty()) {
    shown.message =
        host_.scheduler().why(record_.job_at(*offered_.begin())).value_or(Wait()).message;
  } else if (is_waiting(shown.state) && !delays_.empty()) {
    shown.message = "its next job " + why(record_.job_at(delays_.begin()->second)).message;
  }
  return shown;
}

}  // namespace corq::control
