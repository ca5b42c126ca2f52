#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "control/experiments/halving.h"
#include "control/experiments/pace.h"
#include "control/experiments/progress.h"
#include "control/job_host.h"
#include "model/pool.h"

namespace corq::control {

/// An experiment as the store has it.
struct StoredExperiment {
  Experiment record;
  std::shared_ptr<const Blueprint> blueprint;
  std::vector<Member> members;
  std::vector<store::RungScore> rungs;
};

/// Which of an experiment's finished jobs to run again. The failed ones always are.
struct Rerun {
  bool takes_cancelled = false;
  std::optional<std::string> from;  ///< In their place: this stage, and all that follow it.
};

/// What has happened that others may wait for.
struct News {
  std::vector<IdRange> shifted;  ///< Jobs that have ended, or come back, without being in memory.
  bool has_revived_jobs = false;
  bool has_ended = false;
  bool has_revived = false;
  bool has_offered = false;
  bool has_new_outlook = false;
};

/// An experiment under way. The scheduler is offered only the next few of its waiting jobs, and the
/// others take a few bytes each.
class Campaign {
 public:
  Campaign(JobHost& host, StoredExperiment stored, std::optional<PoolRules> pool);

  const Experiment& record() const { return record_; }
  const Blueprint& blueprint() const { return *blueprint_; }
  bool has_job(JobId id) const;
  JobState state_of(JobId id) const { return progress_.member(number_of_job(id)).state; }

  // campaign_requests.cpp: what people and dependencies ask. Each throws before it changes
  // anything.
  void cancel(Reason why, bool force, Time now);

  /// Cancels the waiting jobs, and lets those that run finish.
  void drop_waiting(Reason why, std::string message, Time now);
  void pause(bool restart, Time now);

  /// Pauses each waiting job, so that they can also be resumed singly.
  void hold(Time now);
  void resume(Time now);
  void approve(const std::string& approver, Time now);
  void set_rules(const Rules& rules);

  /// Gives how many jobs it has queued.
  std::int64_t retry(const Rerun& rerun, Time now);
  void meet_dependencies();
  void revive_after_dependency(Time now);

  // campaign.cpp: following its jobs, and acting on their ends.
  /// Takes in a change of one job, before the host holds it. It changes no job itself.
  void note(const Job& before, const Job& after, Time now);
  void note_active(const Job& job);

  /// Acts on all that was noted and asked, and offers what may start.
  News tend(Time now);
  std::optional<Time> next_due() const;

  /// As the batch has left it. Nothing where the store must be asked.
  std::optional<Job> plain_job(JobId id) const;

  /// `stored` is nothing if the experiment is new in this batch.
  Job brought_up_to_date(JobId id, std::optional<Job> stored) const;

  bool has_changes() const;
  bool has_unstored_shifts() const { return !shifts_.empty(); }
  void write_changes(store::Database& database) const;
  const Experiment& stored_record() const { return stored_record_; }
  const Outlook& outlook() const { return outlook_; }
  void commit();
  void roll_back();

  // campaign_offers.cpp: what the scheduler sees, and why the rest waits.
  bool is_offered(JobId id) const { return offered_.contains(number_of_job(id)); }

  /// Whether jobs that could start have not been offered, though all that were have started.
  bool has_run_dry() const;

  /// For a waiting job that is not offered.
  Wait why(JobId id) const;

  /// The record with its outlook, and if it waits, the reason as its message.
  Experiment view(Time now) const;

  /// How many jobs it wants to run now, and what they are like.
  std::int64_t workers_wanted() const;
  const JobSpec& typical_spec() const { return blueprint_->stages[typical_stage_].spec; }

 private:
  using Chooser = std::function<bool(const Member&)>;

  std::int64_t number_of_job(JobId id) const {
    return number_of(id) - number_of(record_.first_job);
  }
  Span all() const { return {0, record_.size}; }
  bool is_held() const;

  /// Never an active job. Gives how many it has shifted.
  std::int64_t shift(Span span, const Chooser& is_chosen, const Event& event);
  void change_active(Time now, const std::function<void(Job&)>& edit);
  void refuse_if_finished() const;
  std::vector<std::size_t> stages_from(const std::string& name) const;
  void lift_halt(Time now);
  bool keeps_hold_while_cancelled(std::int64_t number) const;
  void lift_holds_of_cancelled(Time now);

  void judge_rungs(const Job& before, const Job& after);
  void enforce_rules(Time now);
  bool follow_graph(Time now);
  void review_cell(Cell cell, Time now);
  std::optional<std::string> failed_condition(Cell cell) const;
  void sum_up(Time now);

  std::int64_t room() const;
  void delay(std::int64_t number, Time until);
  void offer_more(Time now);
  void offer(std::int64_t number, Time now);
  void measure_inputs(JobSpec& spec, std::int64_t number) const;
  void withdraw(Span span);
  Pace pace(Time now) const;
  void review_pace(Time now);
  void assign_standings();

  JobHost& host_;
  Experiment record_;
  std::shared_ptr<const Blueprint> blueprint_;
  std::optional<PoolRules> pool_;
  Progress progress_;
  Halving halving_;

  // By the jobs' numbers.
  std::set<std::int64_t> offered_;
  std::map<std::int64_t, Time> active_since_;
  std::map<std::int64_t, Time> delayed_until_;
  std::set<std::pair<Time, std::int64_t>> delays_;
  std::size_t typical_stage_ = 0;

  Outlook outlook_;
  Time paced_at_;
  Time next_pacing_;

  // What `tend` has yet to act on, or to tell.
  std::vector<JobId> hopeless_;
  std::optional<JobId> first_failure_;
  News news_;

  // What the batch has changed.
  Experiment stored_record_;
  std::vector<Shift> shifts_;
  bool is_changed_ = false;
};

}  // namespace corq::control
