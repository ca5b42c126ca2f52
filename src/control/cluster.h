#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "control/census.h"
#include "control/dependents.h"
#include "control/experiments/campaigns.h"
#include "control/job_host.h"
#include "control/new_job.h"
#include "control/node_health.h"
#include "control/orders.h"
#include "control/pool_keeper.h"
#include "exec/executor.h"
#include "model/job.h"
#include "sched/scheduler.h"
#include "store/scribe.h"
#include "store/store.h"

namespace corq::control {

/// What must be done once a batch is on disk.
struct Effects {
  std::vector<exec::Launch> launches;
  std::vector<std::pair<ReplicaKey, exec::Orders>> orders;
  std::vector<ReplicaKey> ended;
  std::vector<JobId> changed;
  Campaigns::Committed experiments;
  std::optional<PoolStatus> pool;  ///< Set where an elastic pool may have changed.
};

/// The live state: the unfinished jobs and experiments, and the scheduler's view of them. Changes
/// gather in a batch, which is committed or rolled back whole. A change that throws leaves no
/// trace.
class Cluster final : public JobHost {
 public:
  Cluster(store::Store& store, std::vector<Node> nodes, Policy policy = {},
          std::optional<PoolRules> pool = std::nullopt, std::vector<store::Scribe*> scribes = {});

  /// The replicas that the store says are starting or running.
  std::vector<exec::Launch> under_way() const;

  JobId submit(NewJob request, Time now);
  ExperimentId submit(NewExperiment request, Time now);
  void change(JobId id, Time now, const std::function<void(Job&)>& edit) override;
  void change(ExperimentId id, const std::function<void(Campaign&)>& edit);
  void observe(const std::vector<exec::Report>& reports, Time now);

  /// Cancels the jobs of the teams that it removes, and gives the others their new caps.
  void change_roster(const std::function<void(Roster&)>& edit, Time now);
  void update_node(const Node& node);

  /// Drains all nodes but that many, or takes drains back.
  void require_nodes(std::int64_t count, Time now);
  void write(store::Writing writing) { writings_.push_back(std::move(writing)); }

  /// Starts what can start, and tells when to try again if nothing happens.
  std::optional<Time> schedule(Time now);

  Effects commit();
  void roll_back();

  Job job(JobId id) const override;
  const Job* held(JobId id) const override;
  Experiment experiment(ExperimentId id, Time now) const;
  PoolStatus pool() const { return pool_.status(pool_facts()); }
  bool has_jobs() const { return !jobs_.empty(); }
  Census census() const;

  /// Throws if the job's team is unknown, or the nodes could never fit it.
  void check(const JobSpec& spec) const;
  void check(const NewExperiment& request) const;

  /// Why the job waits, or a service that runs lacks a replica. Nothing if neither is so.
  std::optional<Wait> why(JobId id) const;
  std::optional<Estimate> estimate(JobId id) const;

  /// Why a running job may not become `changed` without an admin; nothing if it may.
  std::optional<std::string> why_needs_admin(const Job& changed) const;

  const std::shared_ptr<const Roster>& roster() const { return roster_; }
  const sched::Scheduler& scheduler() const override { return scheduler_; }

 private:
  /// How to store a job that the batch has touched, and how to undo that.
  struct Touched {
    std::optional<Job> before;  ///< Nothing for a new job.
    std::string environment;
    std::optional<store::RequestKey> request;
  };

  std::optional<JobId> find_repeated(const NewJob& request) const;
  void hold(Job job);
  void drop_alarm(JobId id);

  // cluster_admission.cpp
  void vet(Job& job, Time now) const;
  void review(const Job& before, Job& after, Time now) const;
  static bool asks_for_other(const JobSpec& spec, const JobSpec& before);
  void require_enabled(const std::string& owner, Subject owned) const override;

  // cluster_scheduling.cpp
  void tend_services(Time now);

  /// True if the plan was cut short or has left room, so that another pass must follow.
  bool carry_out(const sched::Plan& plan, Time now);
  void seat(const sched::Start& start, Time now);

  // cluster_batch.cpp
  void write_batch(Effects& effects);
  void drop_unless_live(JobId id);
  void note_past(const Job& job);
  void add_effects(const Job& job, const std::optional<Job>& before, Effects& effects) const;
  void add_launches(const Job& job, const OrdersByKey& wanted,
                    std::vector<exec::Launch>& launches) const;

  // cluster_experiments.cpp
  void offer(Job job, bool is_approved, Time now) override;
  void withdraw(JobId id) override;
  void set_standing(JobId id, Standing standing) override;

  /// Whether it waits for something that the scheduler knows nothing of.
  bool is_withheld(const Job& job) const;
  std::optional<Wait> why_withheld(JobId id) const;
  void tell_of_change(const Job& before, const Job& after, Time now);

  /// Lets experiments and dependents act, until none has anything left to act on.
  void settle(Time now);
  void pass_on(const Experiment& experiment, const News& news);
  void watch_all_dependents();
  PoolFacts pool_facts() const;
  void review_pool(Time now);
  void set_drains(Drains drains, Time now);

  store::Store& store_;
  std::vector<store::Scribe*> scribes_;
  Duration half_life_;
  NodeHealth node_health_;
  sched::Scheduler scheduler_;
  std::unordered_map<JobId, Job> jobs_;
  std::set<std::pair<Time, JobId>> alarms_;  ///< When each service is next to be tended.
  std::shared_ptr<const Roster> roster_;
  JobId last_id_;
  Campaigns campaigns_;
  Dependents dependents_;
  PoolKeeper pool_;
  bool has_new_offers_ = false;
  bool is_pool_reviewed_ = false;

  // What the batch has changed, as the store still has it.
  std::map<JobId, Touched> batch_;
  std::shared_ptr<const Roster> stored_roster_;
  std::map<Account, Decaying> stored_use_;
  std::map<std::string, PastRuns> stored_runs_;
  std::vector<store::Writing> writings_;
};

}  // namespace corq::control
