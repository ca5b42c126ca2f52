#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/job.h"
#include "model/past_run.h"
#include "model/policy.h"
#include "model/usage.h"
#include "sched/plan.h"

namespace corq::sched {

struct Agenda;

/// Decides which jobs start, where, and which make way for them. It has no I/O, clock or thread of
/// its own: the same calls give the same plans.
class Scheduler {
 public:
  explicit Scheduler(std::vector<Node> nodes, Policy policy = {});
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  ~Scheduler();

  void set_roster(const Roster& roster);

  /// Takes a node that is new, has changed in any way, or is gone. Jobs stay on it, and count
  /// against their quotas, until `track` says that they have ended.
  void update_node(const Node& node);

  /// Brings the indexes in line with the job as it is now, whatever it was before. An attempt that
  /// has ended since goes into the past use of its team and its user, and a job that has finished
  /// into the past runs.
  void track(const Job& job);
  void forget(JobId id);

  /// The two halves of `track`, for a service: all of it counts against approval thresholds, but
  /// only a part holds seats, or waits for them. The part that waits is told how many the other
  /// has.
  void track_approval(const Job& job);
  void track_seats(const Job& job, int seats_beside = 0);

  Decaying past_use(const Account& account) const;
  void set_past_use(const Account& account, const Decaying& use);

  const PastRuns& past_runs(const std::string& user) const;
  void set_past_runs(const std::string& user, PastRuns runs);

  /// Tells it of a job from before its time, so that placement knows what jobs to expect.
  void recall(const JobSpec& spec);

  Plan pass(Time now);

  /// For a job that waits or runs. Nothing where there is neither a past nor a limit to go by.
  std::optional<Duration> expected_run_time(JobId id) const;

  /// Why the nodes could never fit such a job; nothing if they could.
  std::optional<std::string> why_never_fits(const JobSpec& spec) const;

  /// How many such jobs could run at once if there were no others, by the nodes in service, the
  /// team's quota, the user's limit and what is counted.
  std::int64_t most_at_once(const JobSpec& spec) const;

  /// How many replicas of such a job the roomiest node holds. It may be drained or gone.
  std::int64_t most_on_a_node(const JobSpec& spec) const;

  /// Why the job would need an admin's approval; nothing if it would not.
  std::optional<Wait> why_needs_approval(const Job& job) const;

  /// Why a running job should not get the longer limit that `job` has: it was let in on the
  /// strength of the shorter one. Nothing if it may.
  std::optional<std::string> why_cannot_extend(const Job& job) const;

  /// Why the job waits, as of the last pass, but without an estimate. Nothing if it does not wait.
  std::optional<Wait> why(JobId id) const;

  /// Nothing for a job that is far back in the queue, or that cannot start as things stand.
  std::optional<Estimate> estimate(JobId id) const;

  /// When the running jobs should end, where the next ones will start, and what is held for whom.
  Agenda agenda() const;

  std::vector<NodeUse> use() const;

  /// For each team, the types of which it has a quota or uses any.
  std::map<std::string, std::vector<QuotaUse>> quota_use() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace corq::sched
