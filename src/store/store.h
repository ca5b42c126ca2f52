#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "model/job.h"
#include "model/past_run.h"
#include "model/usage.h"
#include "store/claim.h"
#include "store/database.h"
#include "store/dependency_rows.h"
#include "store/errors.h"
#include "store/experiment_rows.h"
#include "store/job_rows.h"
#include "store/posted_rows.h"
#include "store/roster_rows.h"

namespace corq::store {

/// The one connection that writes. A committed transaction is on disk.
class Store {
 public:
  explicit Store(const std::string& address, const Claim& claim = {});

  /// Tells this database's cgroups and supervisors from those of another.
  const std::string& installation() const { return installation_; }

  /// The highest id that was ever stored.
  JobId last_id();

  /// Of the jobs of experiments, only the active ones.
  void for_each_unfinished(const std::function<void(Job)>& visit);
  /// The specs of those that have finished among the latest `count` jobs, from the oldest on.
  void for_each_lately_finished(std::int64_t count,
                                const std::function<void(const JobSpec&)>& visit);

  std::optional<Job> load(JobId id);
  std::string environment_of(JobId id);

  /// The job that was submitted with this key, and the digest of that request.
  std::optional<std::pair<JobId, std::string>> find_request(const std::string& user,
                                                            const std::string& key);

  Transaction begin();

  /// Whether the last commit threw and yet may have happened. Until that is known, only the same
  /// transaction may be tried again; it writes nothing if the first one turns out to have.
  bool is_in_doubt() const { return database_.is_in_doubt(); }

  /// Whether other servers can reach the database, and it can go away.
  bool is_shared() const { return database_.is_remote(); }

  /// Takes the lock again after a break. Throws Unreachable, or Deposed.
  void check() { database_.check(); }

  /// Jobs with the same environment share one copy of it.
  void insert(const Job& job, const std::string& environment,
              const std::optional<RequestKey>& request);
  void update(const Job& job, const Job& before) { update_job(database_, job, before); }

  /// With all of its jobs.
  void insert(const Experiment& experiment, const Blueprint& blueprint,
              const std::string& environment, const std::optional<RequestKey>& request);

  /// For the functions of experiment_rows.h, dependency_rows.h and posted_rows.h.
  Database& database() { return database_; }

  Roster roster() { return select_roster(database_); }
  void update(const Roster& roster, const Roster& before) {
    update_roster(database_, roster, before);
  }

  /// What finished attempts have used, for fair share.
  std::map<Account, Decaying> past_use();
  void set_past_use(const Account& account, const Decaying& use);

  /// By user, for predictions.
  std::map<std::string, PastRuns> past_runs();
  void update_past_runs(const std::string& user, const PastRuns& runs, const PastRuns& before);

 private:
  /// That of the job inserted last. The next job, and its own launch, need not ask for it.
  struct Environment {
    std::int64_t id = 0;
    std::string content;
    JobId job{};
  };

  std::int64_t intern(const std::string& environment);

  Database database_;
  std::string installation_;
  std::optional<Environment> latest_;
};

}  // namespace corq::store
