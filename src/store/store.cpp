#include "store/store.h"

#include <algorithm>
#include <stdexcept>

#include "os/digest.h"
#include "os/disk_room.h"
#include "spec/job_json.h"
#include "store/columns.h"
#include "store/environment_rows.h"
#include "store/postgres/writer.h"
#include "store/pruned_ids.h"
#include "store/request_rows.h"
#include "store/schema.h"

namespace corq::store {
namespace {

Database open_to_write(const std::string& address, const Claim& claim) {
  if (is_postgres(address)) {
    return Database(std::make_unique<postgres::Writer>(address, claim));
  }
  Database database(address, Access::write);
  migrate(database, address);
  // Or the write-ahead log would keep the size of the largest sweep.
  database.execute("PRAGMA journal_size_limit = 8388608");
  // The last server may have died between writing a commit and syncing it. This one acts on it.
  try {
    database.execute("PRAGMA wal_checkpoint");
  } catch (const std::runtime_error&) {
    // That sync comes first, so it is done even if the database has no room to grow.
    if (!os::why_no_room(address)) {
      throw;
    }
  }
  return database;
}

template <typename Value>
std::vector<JobId> select_ids(Database& database, const std::string& sql, const Value& value) {
  std::vector<JobId> ids;
  Query rows = database.query(sql);
  bind_all(rows, value);
  while (rows.step()) {
    ids.push_back(JobId{rows.number()});
  }
  return ids;
}

}  // namespace

Store::Store(const std::string& address, const Claim& claim)
    : database_(open_to_write(address, claim)) {
  Query row = database_.query("SELECT id FROM installation");
  row.step();
  installation_ = row.text();
}

JobId Store::last_id() {
  return last_job_id(database_);
}

void Store::for_each_unfinished(const std::function<void(Job)>& visit) {
  const Transaction snapshot(database_, Access::read);
  for (const JobState state : kUnfinishedStates) {
    const std::vector<JobId> ids = select_ids(
        database_,
        is_active(state)
            ? "SELECT id FROM jobs WHERE state = ? ORDER BY id"
            : "SELECT id FROM jobs WHERE state = ? AND experiment_id IS NULL ORDER BY id",
        state);
    select_jobs(database_, ids, History::included, [&](Job job) {
      visit(std::move(job));
      return true;
    });
  }
}

void Store::for_each_lately_finished(std::int64_t count,
                                     const std::function<void(const JobSpec&)>& visit) {
  const std::int64_t before_first = number_of(last_id()) - count;
  // A member of an experiment has no spec until the scheduler is first offered it.
  Query rows = database_.query(
      "SELECT spec FROM jobs WHERE id > ? AND finished_at IS NOT NULL AND length(spec) > 0 "
      "ORDER BY id");
  bind_all(rows, before_first);
  while (rows.step()) {
    visit(spec::decode_as<JobSpec>(spec::parse_json(rows.text())));
  }
}

std::optional<Job> Store::load(JobId id) {
  return select_job(database_, id, History::included);
}

std::string Store::environment_of(JobId id) {
  if (latest_ && latest_->job == id) {
    return latest_->content;
  }
  return select_environment(database_, id);
}

std::optional<std::pair<JobId, std::string>> Store::find_request(const std::string& user,
                                                                 const std::string& key) {
  return select_job_request(database_, user, key);
}

Transaction Store::begin() {
  // The transaction that stored it may have been rolled back.
  latest_.reset();
  return {database_, Access::write};
}

void Store::insert(const Job& job, const std::string& environment,
                   const std::optional<RequestKey>& request) {
  if (!latest_ || latest_->content != environment) {
    latest_ = {.id = intern(environment), .content = environment};
  }
  latest_->job = job.id;
  insert_job(database_, job, latest_->id, request);
}

void Store::insert(const Experiment& experiment, const Blueprint& blueprint,
                   const std::string& environment, const std::optional<RequestKey>& request) {
  insert_experiment(database_, experiment, blueprint, intern(environment), request);
  write_dependencies(database_, Subject::of(experiment.id), experiment.rules.after, {});
}

std::map<Account, Decaying> Store::past_use() {
  std::map<Account, Decaying> uses;
  Query rows = database_.query(R"(SELECT team, "user", past_use, at FROM fair_shares)");
  while (rows.step()) {
    Account account;
    Decaying use;
    read_all(rows, account.team, account.user, use.value, use.at);
    uses[account] = use;
  }
  return uses;
}

void Store::set_past_use(const Account& account, const Decaying& use) {
  run(database_, "INSERT OR REPLACE INTO fair_shares VALUES (?, ?, ?, ?)", account.team,
      account.user, use.value, use.at);
}

std::map<std::string, PastRuns> Store::past_runs() {
  std::map<std::string, PastRuns> runs;
  Query rows = database_.query(
      "SELECT \"user\", number, name_checksum, gpus, cpus, time_limit, took FROM past_runs "
      "ORDER BY \"user\", number");
  while (rows.step()) {
    std::string user;
    PastRun past;
    RunKind& kind = past.kind;
    read_all(rows, user, past.number, kind.name, kind.gpus.value, kind.cpus.value, kind.time_limit,
             past.took);
    runs[user].push_back(past);
  }
  return runs;
}

void Store::update_past_runs(const std::string& user, const PastRuns& runs,
                             const PastRuns& before) {
  const auto is_among = [](const PastRuns& some, const PastRun& past) {
    return std::ranges::binary_search(some, past.number, {}, &PastRun::number);
  };
  for (const PastRun& past : before) {
    if (!is_among(runs, past)) {
      run(database_, R"(DELETE FROM past_runs WHERE "user" = ? AND number = ?)", user, past.number);
    }
  }
  for (const PastRun& past : runs) {
    if (const RunKind& kind = past.kind; !is_among(before, past)) {
      run(database_, "INSERT INTO past_runs VALUES (?, ?, ?, ?, ?, ?, ?)", user, past.number,
          kind.name, kind.gpus.value, kind.cpus.value, kind.time_limit, past.took);
    }
  }
}

std::int64_t Store::intern(const std::string& environment) {
  const std::string digest = os::digest(environment);
  Query known = database_.query("SELECT id FROM environments WHERE digest = ? AND content = ?");
  if (bind_all(known, digest, Blob{environment}).step()) {
    return known.number();
  }
  Query added =
      database_.query("INSERT INTO environments (digest, content) VALUES (?, ?) RETURNING id");
  bind_all(added, digest, Blob{environment}).step();
  return added.number();
}

}  // namespace corq::store
