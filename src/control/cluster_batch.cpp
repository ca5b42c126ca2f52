#include "control/cluster.h"
#include "control/launches.h"
#include "control/service_seats.h"

// How the cluster commits a batch or undoes it, and what the executor is to hear of it.
namespace corq::control {

Effects Cluster::commit() {
  Effects effects;
  if (!batch_.empty() || roster_ != stored_roster_ || !writings_.empty() ||
      campaigns_.has_changes()) {
    write_batch(effects);
  }
  stored_roster_ = roster_;
  stored_use_.clear();
  stored_runs_.clear();
  writings_.clear();
  batch_.clear();
  for (const JobId id : effects.changed) {
    drop_unless_live(id);
  }
  effects.experiments = campaigns_.commit();
  if (std::exchange(is_pool_reviewed_, false)) {
    effects.pool = pool();
  }
  return effects;
}

void Cluster::write_batch(Effects& effects) {
  store::Transaction transaction = store_.begin();
  for (store::Scribe* scribe : scribes_) {
    scribe->begin();
    // Jobs come first, since the end of an experiment follows from theirs.
    for (const auto& [id, touched] : batch_) {
      scribe->note(store_.database(), jobs_.at(id), touched.before ? &*touched.before : nullptr);
    }
  }
  campaigns_.write_changes(scribes_);
  for (const auto& [id, touched] : batch_) {
    const Job& job = jobs_.at(id);
    if (touched.before) {
      store_.update(job, *touched.before);
    } else {
      store_.insert(job, touched.environment, touched.request);
    }
    add_effects(job, touched.before, effects);
  }
  if (roster_ != stored_roster_) {
    store_.update(*roster_, *stored_roster_);
  }
  for (const auto& [account, old] : stored_use_) {
    store_.set_past_use(account, scheduler_.past_use(account));
  }
  for (const auto& [user, old] : stored_runs_) {
    store_.update_past_runs(user, scheduler_.past_runs(user), old);
  }
  for (const store::Writing& writing : writings_) {
    writing(store_.database());
  }
  transaction.commit();
  for (store::Scribe* scribe : scribes_) {
    scribe->committed();
  }
}

/// An experiment's job stays in memory only while it is active or on offer.
void Cluster::drop_unless_live(JobId id) {
  const Job& job = jobs_.at(id);
  const bool is_at_rest = job.state == JobState::paused || is_withheld(job);
  if (is_finished(job.state) || (job.spec.trial->experiment && is_at_rest)) {
    forget(scheduler_, id);
    jobs_.erase(id);
  }
}

void Cluster::note_past(const Job& job) {
  for (const Account& account : {Account{job.spec.team, job.user}, Account{job.spec.team}}) {
    stored_use_.try_emplace(account, scheduler_.past_use(account));
  }
  stored_runs_.try_emplace(job.user, scheduler_.past_runs(job.user));
}

void Cluster::roll_back() {
  campaigns_.roll_back();
  for (auto& [id, touched] : std::exchange(batch_, {})) {
    const std::optional<Job>& before = touched.before;
    if (before &&
        (before->spec.trial->experiment ? is_active(before->state) : !is_finished(before->state))) {
      hold(std::move(*touched.before));
    } else {
      drop_alarm(id);
      forget(scheduler_, id);
      jobs_.erase(id);
    }
  }
  for (const auto& [id, job] : jobs_) {
    if (job.spec.trial->experiment && is_active(job.state)) {
      campaigns_.note_active(job);
    }
  }
  for (const auto& [account, use] : std::exchange(stored_use_, {})) {
    scheduler_.set_past_use(account, use);
  }
  for (auto& [user, runs] : std::exchange(stored_runs_, {})) {
    scheduler_.set_past_runs(user, std::move(runs));
  }
  if (std::exchange(roster_, stored_roster_) != stored_roster_) {
    scheduler_.set_roster(*roster_);
  }
  writings_.clear();
  pool_.stir();
  watch_all_dependents();
}

void Cluster::add_effects(const Job& job, const std::optional<Job>& before,
                          Effects& effects) const {
  effects.changed.push_back(job.id);
  OrdersByKey wanted = orders_for(job);
  for (const auto& [key, given] : before ? orders_for(*before) : OrdersByKey()) {
    const auto kept = wanted.extract(key);
    if (!kept) {
      effects.ended.push_back(key);
    } else if (kept.mapped() != given) {
      effects.orders.emplace_back(key, kept.mapped());
    }
  }
  add_launches(job, wanted, effects.launches);
}

void Cluster::add_launches(const Job& job, const OrdersByKey& wanted,
                           std::vector<exec::Launch>& launches) const {
  if (wanted.empty()) {
    return;
  }
  // An experiment keeps one for all its jobs, though some may name an image.
  const std::string environment = names_image(job.spec) ? "" : store_.environment_of(job.id);
  for (const auto& [key, orders] : wanted) {
    launches.push_back(launch_for(job, key, orders, environment, *roster_));
  }
}

std::vector<exec::Launch> Cluster::under_way() const {
  std::vector<exec::Launch> launches;
  for (const auto& [id, job] : jobs_) {
    add_launches(job, orders_for(job), launches);
  }
  return launches;
}

}  // namespace corq::control
