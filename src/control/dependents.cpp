#include "control/dependents.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "model/hold.h"
#include "model/letdown.h"
#include "model/lifecycle.h"
#include "store/pruned_ids.h"

namespace corq::control {
namespace {

constexpr std::size_t kMostBlockersShown = 10;

template <typename Entry>
Entry take_first(std::deque<Entry>& queue) {
  Entry first = queue.front();
  queue.pop_front();
  return first;
}

/// Whether a parent in that state can no longer give what is awaited.
bool rules_out(JobState state, Awaited awaited) {
  return is_finished(state) &&
         awaited == (state == JobState::succeeded ? Awaited::failure : Awaited::success);
}

bool is_pruned(Subject subject, const JobHost& host, const Campaigns& campaigns,
               store::Store& store) {
  const bool is_live = subject.is_experiment ? campaigns.find(subject.experiment()) != nullptr
                                             : campaigns.find(subject.job()) != nullptr ||
                                                   host.held(subject.job()) != nullptr;
  return !is_live && !store::is_stored(store.database(), subject);
}

}  // namespace

void Dependents::check(const std::vector<Dependency>& after, JobId limit) const {
  for (const Dependency& dependency : after) {
    const Subject& parent = dependency.on;
    const JobId first = parent.is_experiment ? campaigns_.record(parent.experiment()).first_job
                                             : host_.job(parent.job()).id;
    if (first >= limit) {
      throw invalid(fmt::format("job {} can only wait for what was submitted before it, unlike {}",
                                number_of(limit), parent.title()));
    }
  }
}

void Dependents::note_progress(Subject first, Subject last) {
  for (auto entry = children_.lower_bound(first); entry != children_.end() && entry->first <= last;
       ++entry) {
    moved_.push_back(entry->first);
  }
  if (first == last) {
    unwatch(first);
  }
}

bool Dependents::act(Time now) {
  if (!revived_.empty()) {
    const auto [first, last] = take_first(revived_);
    for (const Subject child : select_dependents(store_.database(), first, last)) {
      revive(child, now);
    }
  } else if (!moved_.empty()) {
    hear_of(take_first(moved_));
  } else if (!unjudged_.empty()) {
    judge(take_first(unjudged_), now);
  } else {
    return false;
  }
  return true;
}

Dependents::Party Dependents::party(Subject subject) const {
  Party own;
  bool has_run = false;
  if (subject.is_experiment) {
    Experiment record = campaigns_.record(subject.experiment());
    own = {record.state, record.halt, record.awaits_dependencies, std::move(record.rules.after)};
  } else {
    const Job job = host_.job(subject.job());
    own = {job.state, job.reason, job.awaits_dependencies, job.spec.terms->after};
    has_run = !job.attempts.empty();
  }
  // A pruned parent has ended, but how is known only to a child that it has once let run.
  std::erase_if(own.after, [&](const Dependency& dependency) {
    const Awaited awaited = dependency.awaited;
    return (has_run || awaited == Awaited::end || awaited == Awaited::start) &&
           is_pruned(dependency.on, host_, campaigns_, store_);
  });
  return own;
}

JobState Dependents::state_of(Subject subject) const {
  if (subject.is_experiment) {
    return campaigns_.record(subject.experiment()).state;
  }
  if (const Campaign* campaign = campaigns_.find(subject.job())) {
    return campaign->state_of(subject.job());
  }
  const Job* held = host_.held(subject.job());
  return held != nullptr ? held->state : host_.job(subject.job()).state;
}

/// An experiment has once none of its jobs is left to start.
bool Dependents::has_started(Subject subject) const {
  if (subject.is_experiment) {
    const Experiment record = campaigns_.record(subject.experiment());
    return record.left() == record.counts[JobState::running] + record.counts[JobState::stopping];
  }
  const JobState state = state_of(subject);
  return state == JobState::running || state == JobState::stopping;
}

std::optional<Dependency> Dependents::first_unmeetable(const std::vector<Dependency>& after) const {
  for (const Dependency& dependency : after) {
    if (is_pruned(dependency.on, host_, campaigns_, store_) ||
        rules_out(state_of(dependency.on), dependency.awaited)) {
      return dependency;
    }
  }
  return std::nullopt;
}

bool Dependents::is_pending(const Dependency& dependency) const {
  return !is_finished(state_of(dependency.on)) &&
         (dependency.awaited != Awaited::start || !has_started(dependency.on));
}

void Dependents::judge(Subject child, Time now) {
  unwatch(child);
  const Party own = party(child);
  if (!own.awaits || is_finished(own.state)) {
    return;
  }
  if (const std::optional<Dependency> unmet = first_unmeetable(own.after)) {
    const Letdown outcome =
        unmet->awaited == Awaited::success ? Letdown::did_not_succeed : Letdown::did_not_fail;
    const bool is_gone = is_pruned(unmet->on, host_, campaigns_, store_);
    const std::string message =
        describe_letdown(unmet->on.title(), is_gone ? Letdown::pruned : outcome);
    if (child.is_experiment) {
      campaigns_.edit(child.experiment()).drop_waiting(Reason::dependency, message, now);
    } else {
      host_.change(child.job(), now,
                   [&](Job& job) { lifecycle::call_off(job, Reason::dependency, message, now); });
    }
    return;
  }
  for (const Dependency& dependency : own.after) {
    if (is_pending(dependency)) {
      children_[dependency.on][child].insert(dependency.awaited);
      parents_[child].insert(dependency.on);
    }
  }
  if (parents_.contains(child)) {
    return;
  }
  if (child.is_experiment) {
    campaigns_.edit(child.experiment()).meet_dependencies();
  } else {
    host_.change(child.job(), now, [&](Job& job) { lifecycle::meet_dependencies(job, now); });
  }
}

/// A child is judged anew only by its last parent or one that lets it down, so many parents cost no
/// more each.
void Dependents::hear_of(Subject parent) {
  const auto entry = children_.find(parent);
  if (entry == children_.end()) {
    return;
  }
  const JobState state = state_of(parent);
  if (!is_finished(state) && !has_started(parent)) {
    return;
  }
  std::erase_if(entry->second, [&](const auto& waiter) {
    const auto& [child, awaited] = waiter;
    if (!is_finished(state) && awaited != std::set{Awaited::start}) {
      return false;
    }
    std::set<Subject>& others = parents_.at(child);
    others.erase(parent);
    if (others.empty() || std::ranges::any_of(awaited, std::bind_front(rules_out, state))) {
      watch(child);
    }
    return true;
  });
  if (entry->second.empty()) {
    children_.erase(entry);
  }
}

void Dependents::revive(Subject child, Time now) {
  if (is_pruned(child, host_, campaigns_, store_)) {
    return;
  }
  const Party own = party(child);
  if (own.state != JobState::cancelled || own.reason != Reason::dependency ||
      first_unmeetable(own.after)) {
    return;
  }
  try {
    if (child.is_experiment) {
      host_.require_enabled(campaigns_.record(child.experiment()).user, child);
      campaigns_.edit(child.experiment()).revive_after_dependency(now);
      return;
    }
    host_.change(child.job(), now, [&](Job& job) {
      const bool was_paused = was_paused_when_cancelled(job);
      apply_shift(job, {.at = now, .message = "queued again with what it waits for"});
      if (was_paused) {
        lifecycle::pause(job, /*restart=*/false, now);
      }
    });
  } catch (const Error& refusal) {
    // Its owner may be disabled, or its team or the nodes that it fitted gone. It stays cancelled.
    if (refusal.kind() == Error::Kind::unavailable) {
      throw;
    }
  }
}

void Dependents::unwatch(Subject child) {
  const auto entry = parents_.extract(child);
  if (!entry) {
    return;
  }
  for (const Subject parent : entry.mapped()) {
    const auto siblings = children_.find(parent);
    siblings->second.erase(child);
    if (siblings->second.empty()) {
      children_.erase(siblings);
    }
  }
}

Wait Dependents::why(Subject child) const {
  Wait wait{Reason::dependency, "waits for what it comes after"};
  const auto entry = parents_.find(child);
  if (entry == parents_.end() || entry->second.empty()) {
    return wait;
  }
  const std::set<Subject>& parents = entry->second;
  wait.message = "waits for " + parents.begin()->title();
  if (parents.size() > 1) {
    wait.message += fmt::format(" and {} more", parents.size() - 1);
  }
  for (auto parent = parents.begin(); parent != parents.end() && !parent->is_experiment &&
                                      wait.blocked_by.size() < kMostBlockersShown;
       ++parent) {
    wait.blocked_by.push_back(parent->job());
  }
  return wait;
}

void Dependents::clear() {
  children_.clear();
  parents_.clear();
  unjudged_.clear();
  moved_.clear();
  revived_.clear();
}

}  // namespace corq::control
