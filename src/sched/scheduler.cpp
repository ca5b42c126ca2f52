#include "sched/scheduler.h"

#include <algorithm>

#include "sched/agenda.h"
#include "sched/approvals.h"
#include "sched/ceilings.h"
#include "sched/explanation.h"
#include "sched/feasibility.h"
#include "sched/forecast.h"
#include "sched/intake.h"
#include "sched/misfits.h"
#include "sched/overview.h"
#include "sched/pass.h"
#include "sched/short_first.h"

namespace corq::sched {
namespace {

/// Guesses about jobs without a limit change as time goes by.
constexpr Duration kForecastLife = std::chrono::seconds(10);

/// Every listing asks for estimates, and must not have a costly forecast made after every change.
/// So one is kept for about twenty times as long as it took to make.
Duration rest_after(const Forecast& forecast) {
  constexpr std::size_t kLeastWorkToRest = 20'000;
  constexpr std::size_t kWorkForAMillisecond = 100;
  const std::size_t work = forecast.work();
  return std::chrono::milliseconds(work < kLeastWorkToRest ? 0 : work / kWorkForAMillisecond);
}

}  // namespace

struct Scheduler::State {
  State(std::vector<Node> nodes, Policy policy)
      : books(Fleet(std::move(nodes)), std::move(policy)) {}

  void take_up_approved(JobId id, Time now) {
    auto approved = unapproved.extract(id);
    if (!approved) {
      return;
    }
    Entry& job = approved.mapped();
    job.ready_at = std::max(job.ready_at, now);
    translate(job, books.fleet());
    if (misfits.fits(job.demand)) {
      books.add(std::move(job));
    } else {
      misfits.add(std::move(job));
    }
  }

  const Forecast& current_forecast() {
    const auto [version, made_at] = forecast_at;
    if (!forecast || version != books.version() ||
        std::chrono::abs(books.now() - made_at) > kForecastLife) {
      forecast = sched::forecast(books);
      forecast_at = {books.version(), books.now()};
    }
    return *forecast;
  }

  /// On a large cluster it may lack the last few seconds' changes.
  const Forecast& recent_forecast() {
    const bool rests =
        forecast && std::chrono::abs(books.now() - forecast_at.second) < rest_after(*forecast);
    return rests ? *forecast : current_forecast();
  }

  Books books;
  Approvals approvals;
  Misfits misfits{books};
  ClusterSize ranked_for{books.fleet().all_gpus(), books.fleet().all_cpus()};

  /// Jobs that wait for approval, as they will enter the books.
  std::unordered_map<JobId, Entry> unapproved;
  std::optional<std::uint64_t> version_after_pass;

  // What readers have asked, kept for as long as it holds.
  Prospects prospects{books};
  Ceilings ceilings{books};
  std::optional<Judge> judge;
  std::pair<std::uint64_t, Time> judged_at;
  std::optional<Forecast> forecast;
  std::pair<std::uint64_t, Time> forecast_at;
};

Scheduler::Scheduler(std::vector<Node> nodes, Policy policy)
    : state_(std::make_unique<State>(std::move(nodes), std::move(policy))) {}

Scheduler::~Scheduler() = default;

Plan Scheduler::pass(Time now) {
  Books& books = state_->books;
  state_->misfits.review();
  rank_all_if_resized(books, state_->ranked_for);
  Plan plan{.approvals = state_->approvals.release()};
  for (const JobId id : plan.approvals) {
    state_->take_up_approved(id, now);
  }
  books.advance_to(now);
  if (books.version() != state_->version_after_pass || books.next_due() <= now) {
    run_pass(books, plan);
    state_->version_after_pass = books.version();
  }
  if (const Time due = books.next_due(); due != kNever) {
    plan.wake_at = due;
  }
  return plan;
}

void Scheduler::set_roster(const Roster& roster) {
  state_->books.set_roster(roster);
  state_->approvals.set_roster(roster);
}

void Scheduler::update_node(const Node& node) {
  state_->books.update_node(node);
}

void Scheduler::track(const Job& job) {
  track_approval(job);
  track_seats(job);
}

void Scheduler::track_approval(const Job& job) {
  state_->approvals.track(job);
}

void Scheduler::track_seats(const Job& job, int seats_beside) {
  Books& books = state_->books;
  std::optional<Entry> entry;
  if (is_active(job.state) || is_waiting(job.state)) {
    entry = entry_for(books, job, seats_beside);
  }
  const Entry* known = books.find(job.id);
  if (known == nullptr && entry) {
    books.packer().note(entry->demand);
  }
  if (known != nullptr && known->is_on_its_nodes()) {
    note_if_ended(books, *known, job);
    if (entry && entry->phase == Phase::running) {
      carry_over_fate(books, *known, *entry);
    }
  }
  state_->unapproved.erase(job.id);
  state_->misfits.remove(job.id);
  if (job.state == JobState::unapproved) {
    state_->unapproved.emplace(job.id, std::move(*entry));
  } else if (is_waiting(job.state) && !state_->misfits.fits(entry->demand)) {
    state_->misfits.add(std::move(*entry));
  } else if (entry) {
    admit(books, std::move(*entry));
    return;
  }
  books.remove(job.id);
}

void Scheduler::forget(JobId id) {
  state_->books.remove(id);
  state_->approvals.forget(id);
  state_->unapproved.erase(id);
  state_->misfits.remove(id);
}

Decaying Scheduler::past_use(const Account& account) const {
  return share_of(state_->books, account).past();
}

void Scheduler::set_past_use(const Account& account, const Decaying& use) {
  share_of(state_->books, account).set_past(use);
}

const PastRuns& Scheduler::past_runs(const std::string& user) const {
  return state_->books.predictor().runs_of(user);
}

void Scheduler::set_past_runs(const std::string& user, PastRuns runs) {
  state_->books.predictor().set_runs(user, std::move(runs));
}

void Scheduler::recall(const JobSpec& spec) {
  state_->books.packer().note(state_->books.fleet().demand_of(spec));
}

std::optional<Duration> Scheduler::expected_run_time(JobId id) const {
  const Books& books = state_->books;
  const Entry* job = books.find(id);
  const std::optional<Prediction> prediction =
      job != nullptr ? books.predictor().predict(job->user->name, job->run_kind) : std::nullopt;
  return prediction ? std::optional(prediction->run_time) : std::nullopt;
}

std::optional<std::string> Scheduler::why_never_fits(const JobSpec& spec) const {
  if (auto lack = why_never_enough(state_->books.policy().counted, spec.terms->counted)) {
    return lack;
  }
  const Fleet& fleet = state_->books.fleet();
  return sched::why_never_fits(fleet, replica_groups(spec), fleet.selector_for(spec.node_selector));
}

std::int64_t Scheduler::most_at_once(const JobSpec& spec) const {
  return state_->ceilings.most_at_once(spec);
}

std::int64_t Scheduler::most_on_a_node(const JobSpec& spec) const {
  return state_->ceilings.most_on_a_node(spec);
}

std::optional<Wait> Scheduler::why_needs_approval(const Job& job) const {
  return state_->approvals.objection(job);
}

std::optional<std::string> Scheduler::why_cannot_extend(const Job& job) const {
  const Entry* known = state_->books.find(job.id);
  if (known == nullptr || known->phase != Phase::running) {
    return std::nullopt;
  }
  return why_cannot_run_until(state_->books, *known, later_by(known->seated_at, span_of(job)));
}

std::optional<Wait> Scheduler::why(JobId id) const {
  if (state_->unapproved.contains(id)) {
    return state_->approvals.objection(id);
  }
  if (std::optional<std::string> lack = state_->misfits.why(id)) {
    return Wait{Reason::resources, std::move(*lack)};
  }
  const Books& books = state_->books;
  const Entry* job = books.find(id);
  if (job == nullptr || job->is_on_its_nodes()) {
    return std::nullopt;
  }
  const std::pair moment(books.version(), books.now());
  if (std::exchange(state_->judged_at, moment) != moment || !state_->judge) {
    state_->judge.emplace(books);
  }
  return explain(books, *state_->judge, state_->prospects, *job);
}

std::optional<Estimate> Scheduler::estimate(JobId id) const {
  const Books& books = state_->books;
  if (const Entry* job = books.find(id); job == nullptr || job->is_on_its_nodes()) {
    return std::nullopt;
  }
  const ExpectedStart* start = state_->recent_forecast().start_of(id);
  if (start == nullptr) {
    return std::nullopt;
  }
  Estimate estimate = start->estimate;
  estimate.at = std::max(estimate.at, books.now());
  return estimate;
}

Agenda Scheduler::agenda() const {
  Agenda agenda = agenda_of(state_->books, state_->current_forecast());
  agenda.unplanned.too_large = state_->misfits.count();
  return agenda;
}

std::vector<NodeUse> Scheduler::use() const {
  return node_use(state_->books);
}

std::map<std::string, std::vector<QuotaUse>> Scheduler::quota_use() const {
  return sched::quota_use(state_->books);
}

}  // namespace corq::sched
