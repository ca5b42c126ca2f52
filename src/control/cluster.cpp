#include "control/cluster.h"

#include <fmt/core.h>

#include "control/service_seats.h"
#include "model/hold.h"
#include "model/lifecycle.h"
#include "model/service.h"
#include "store/pruned_ids.h"

// How the cluster holds its jobs, and takes in changes to them.
namespace corq::control {
namespace {

/// Enough for placement to know the mix of jobs again, and few enough for a quick start.
constexpr std::int64_t kJobsRecalled = 500;

}  // namespace

Cluster::Cluster(store::Store& store, std::vector<Node> nodes, Policy policy,
                 std::optional<PoolRules> pool, std::vector<store::Scribe*> scribes)
    : store_(store),
      scribes_(std::move(scribes)),
      half_life_(policy.half_life),
      node_health_(nodes),
      scheduler_(std::move(nodes), std::move(policy)),
      roster_(std::make_shared<Roster>(store.roster())),
      last_id_(store.last_id()),
      campaigns_(*this, store, pool),
      dependents_(*this, campaigns_, store),
      pool_(pool),
      stored_roster_(roster_) {
  scheduler_.set_roster(*roster_);
  for (const auto& [account, use] : store_.past_use()) {
    scheduler_.set_past_use(account, use);
  }
  for (auto& [user, runs] : store_.past_runs()) {
    scheduler_.set_past_runs(user, std::move(runs));
  }
  store_.for_each_lately_finished(kJobsRecalled,
                                  [this](const JobSpec& spec) { scheduler_.recall(spec); });
  store_.for_each_unfinished([this](Job job) {
    if (job.spec.trial->experiment) {
      campaigns_.note_active(job);
    }
    hold(std::move(job));
  });
  watch_all_dependents();
}

JobId Cluster::submit(NewJob request, Time now) {
  if (const auto repeated = find_repeated(request)) {
    return *repeated;
  }
  check(request.spec);
  const JobId next{number_of(last_id_) + 1};
  dependents_.check(request.spec.terms->after, next);
  last_id_ = next;
  batch_[last_id_] = {.environment = std::move(request.environment),
                      .request = std::move(request.request)};
  const bool is_held = take_wish_for_hold(request.spec);
  Job job = lifecycle::submit(last_id_, std::move(request.user), std::move(request.spec), now);
  if (is_held) {
    lifecycle::pause(job, /*restart=*/false, now);
  }
  vet(job, now);
  if (job.awaits_dependencies) {
    dependents_.watch(Subject::of(last_id_));
  }
  hold(std::move(job));
  return last_id_;
}

void Cluster::change(JobId id, Time now, const std::function<void(Job&)>& edit) {
  Job before = job(id);
  Job after = before;
  edit(after);
  if (after == before) {
    return;
  }
  review(before, after, now);
  tell_of_change(before, after, now);
  if (after.spec.is_service && after.started_at && is_active(after.state)) {
    if (const int added = service::seats_held(after) - service::seats_held(before); added != 0) {
      note_past(after);
      charge_for_resize(scheduler_, after, added, half_life_, now);
    }
  }
  if (is_active(before.state) && !is_active(after.state)) {
    note_past(after);
    if (!is_finished(after.state)) {
      lifecycle::cap(after, roster_->caps_for(after.spec.team, after.user));
    }
  }
  batch_.try_emplace(id, Touched{.before = std::move(before)});
  hold(std::move(after));
}

void Cluster::observe(const std::vector<exec::Report>& reports, Time now) {
  // A change costs as much as the job has replicas, so each job gets one for all its reports.
  std::map<JobId, std::vector<const exec::Report*>> by_job;
  for (const exec::Report& report : reports) {
    if (jobs_.contains(report.key.job)) {
      by_job[report.key.job].push_back(&report);
    }
  }
  for (const auto& entry : by_job) {
    change(entry.first, now, [&](Job& job) {
      for (const exec::Report* report : entry.second) {
        lifecycle::observe(job, report->key, report->status, now);
      }
    });
  }
}

void Cluster::change_roster(const std::function<void(Roster&)>& edit, Time now) {
  auto roster = std::make_shared<Roster>(*roster_);
  edit(*roster);
  const std::shared_ptr<const Roster> before = std::exchange(roster_, roster);
  if (roster->teams != before->teams || roster->drains != before->drains ||
      roster->templates != before->templates) {
    scheduler_.set_roster(*roster);
  }
  if (roster->teams == before->teams && roster->users == before->users) {
    return;
  }
  const auto is_removed = [&](const std::string& team) {
    return before->teams.contains(team) && !roster->teams.contains(team);
  };
  for (const auto& [id, campaign] : campaigns_.all()) {
    if (is_removed(campaign.record().team) && !is_finished(campaign.record().state)) {
      campaigns_.edit(id).cancel(Reason::team_deleted, false, now);
    }
  }
  for (const auto& [id, live] : jobs_) {
    const std::string& team = live.spec.team;
    if (is_finished(live.state)) {
      continue;
    }
    if (is_removed(team)) {
      change(id, now, [&](Job& job) { lifecycle::cancel(job, false, now, Reason::team_deleted); });
    } else if (const Caps caps = roster->caps_for(team, live.user); caps != live.caps) {
      change(id, now, [&](Job& job) { lifecycle::cap(job, caps); });
    }
  }
}

void Cluster::update_node(const Node& node) {
  node_health_.update(node);
  scheduler_.update_node(node);
  pool_.stir();
}

Job Cluster::job(JobId id) const {
  if (const Job* live = held(id)) {
    return *live;
  }
  const Campaign* campaign = campaigns_.find(id);
  std::optional<Job> job = campaign != nullptr ? campaign->plain_job(id) : std::nullopt;
  if (job) {
    return std::move(*job);
  }
  job = store_.load(id);
  if (campaign != nullptr) {
    return campaign->brought_up_to_date(id, std::move(job));
  }
  if (!job) {
    throw store::missing(store_.database(), Subject::of(id));
  }
  return std::move(*job);
}

const Job* Cluster::held(JobId id) const {
  const auto live = jobs_.find(id);
  return live == jobs_.end() ? nullptr : &live->second;
}

Census Cluster::census() const {
  Census census;
  for (const auto& [id, job] : jobs_) {
    if (!job.spec.trial->experiment) {
      ++census[job.spec.team][job.state];
    }
  }
  for (const auto& [id, campaign] : campaigns_.all()) {
    for (const JobState state : kUnfinishedStates) {
      census[campaign.record().team][state] += campaign.record().counts[state];
    }
  }
  return census;
}

std::optional<JobId> Cluster::find_repeated(const NewJob& request) const {
  if (!request.request) {
    return std::nullopt;
  }
  auto first = store_.find_request(request.user, request.request->key);
  for (const auto& [id, touched] : batch_) {
    if (touched.request && touched.request->key == request.request->key &&
        jobs_.at(id).user == request.user) {
      first = {id, touched.request->digest};
    }
  }
  if (first && first->second != request.request->digest) {
    throw conflict(fmt::format("this Idempotency-Key was used for job {}, with another request",
                               number_of(first->first)));
  }
  return first ? std::optional(first->first) : std::nullopt;
}

void Cluster::hold(Job job) {
  const JobId id = job.id;
  const bool is_hidden = is_withheld(job);
  // The scheduler charges for an attempt when it sees its end.
  if (const Job* before = held(id); !is_hidden || (before != nullptr && is_active(before->state))) {
    track(scheduler_, job);
  }
  if (is_hidden) {
    forget(scheduler_, id);
  }
  drop_alarm(id);
  if (const std::optional<Time> due = service::next_due(job)) {
    alarms_.emplace(*due, id);
  }
  jobs_.insert_or_assign(id, std::move(job));
}

void Cluster::drop_alarm(JobId id) {
  const auto held = jobs_.find(id);
  if (const auto due = held == jobs_.end() ? std::nullopt : service::next_due(held->second)) {
    alarms_.erase({*due, id});
  }
}

}  // namespace corq::control
