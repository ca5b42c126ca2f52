#include "store/experiment_rows.h"

#include <algorithm>
#include <list>
#include <mutex>

#include "model/hold.h"
#include "os/digest.h"
#include "spec/experiment_json.h"
#include "spec/sweep/expansion.h"
#include "store/columns.h"
#include "store/pruned_ids.h"

namespace corq::store {
namespace {

/// PostgreSQL gives each statement, and each exchange, only so much time.
constexpr std::int64_t kMostRowsAtOnce = 20'000;

/// A blueprint may take a second to read, and each page of a listing needs it.
class BlueprintCache {
 public:
  std::shared_ptr<const Blueprint> find(const std::string& token) {
    const std::lock_guard lock(mutex_);
    const auto entry = std::ranges::find(entries_, token, &Entry::first);
    if (entry == entries_.end()) {
      return nullptr;
    }
    entries_.splice(entries_.begin(), entries_, entry);
    return entry->second;
  }

  void add(const std::string& token, const std::shared_ptr<const Blueprint>& blueprint) {
    const std::lock_guard lock(mutex_);
    entries_.emplace_front(token, blueprint);
    entries_.resize(std::min(entries_.size(), kMostKept));
  }

 private:
  using Entry = std::pair<std::string, std::shared_ptr<const Blueprint>>;
  static constexpr std::size_t kMostKept = 8;

  std::mutex mutex_;
  std::list<Entry> entries_;
};

/// Sends a remote database what has gathered, whenever that touches many rows.
class Pacer {
 public:
  explicit Pacer(Database& database) : database_(database) {}

  template <typename Write>
  void in_parts(IdRange range, const Write& write) {
    for (std::int64_t first = number_of(range.first); first <= number_of(range.last);
         first += kMostRowsAtOnce) {
      const std::int64_t last = std::min(first + kMostRowsAtOnce - 1, number_of(range.last));
      write(first, last);
      unsent_ += last - first + 1;
      if (unsent_ >= kMostRowsAtOnce && database_.is_remote()) {
        database_.number("SELECT 1");
        unsent_ = 0;
      }
    }
  }

 private:
  Database& database_;
  std::int64_t unsent_ = 0;
};

IdRange jobs_of(const Experiment& experiment) {
  return {experiment.first_job, experiment.job_at(experiment.size - 1)};
}

void insert_members(Database& database, const Experiment& experiment, const Blueprint& blueprint,
                    std::int64_t environment_id) {
  static const std::string kInsert =
      "INSERT INTO jobs (id, \"user\", name, team, state, message, submitted_at, retries_used, "
      "losses_in_a_row, needs_approval, timeouts_requeued, max_time_set_for, environment_id, spec, "
      "experiment_id) ";
  static const std::string kValues = "?, ?, ?, 'queued', 'submitted', ?, 0, 0, 0, 0, '', ?, '', ?";
  static const std::string kInsertOne = kInsert + "VALUES (?, " + kValues + ")";
  static const std::string kInsertMany =
      "WITH RECURSIVE ids(id) AS (SELECT CAST(? AS BIGINT) UNION ALL "
      "SELECT id + 1 FROM ids WHERE id < ?) " +
      kInsert + "SELECT id, " + kValues + " FROM ids";

  Pacer pacer(database);
  std::string name = spec::member_name(blueprint, 0);
  const auto insert = [&](std::int64_t first, std::int64_t last) {
    Query query = database.query(first == last ? kInsertOne : kInsertMany);
    bind_all(query, first);
    if (first != last) {
      bind_all(query, last);
    }
    bind_all(query, experiment.user, name, experiment.team, experiment.submitted_at, environment_id,
             number_of(experiment.id))
        .run();
  };
  for (std::int64_t first = 0, next = 1; next <= experiment.size; ++next) {
    std::string next_name = next < experiment.size ? spec::member_name(blueprint, next) : "";
    if (next == experiment.size || next_name != name) {
      pacer.in_parts({experiment.job_at(first), experiment.job_at(next - 1)}, insert);
      first = next;
      name = std::move(next_name);
    }
  }
}

}  // namespace

ExperimentId last_experiment_id(Database& database) {
  const std::int64_t stored =
      database.number("SELECT id FROM experiments ORDER BY id DESC LIMIT 1");
  // A restore notes there the ids that were given out after its backup.
  const std::int64_t skipped =
      database.is_remote()
          ? 0
          : database.number("SELECT seq FROM sqlite_sequence WHERE name = 'experiments'");
  return ExperimentId{
      std::max({stored, skipped, highest_pruned(database, /*of_experiments=*/true)})};
}

void insert_experiment(Database& database, const Experiment& experiment, const Blueprint& blueprint,
                       std::int64_t environment_id, const std::optional<RequestKey>& request) {
  const auto part = [&](std::string RequestKey::*field) {
    return request ? std::optional((*request).*field) : std::nullopt;
  };
  const std::int64_t id = number_of(experiment.id);
  run(database,
      "INSERT INTO experiments (id, \"user\", name, team, finished_at, request_key, "
      "request_digest, record) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
      id, experiment.user, experiment.name, experiment.team, experiment.finished_at,
      part(&RequestKey::key), part(&RequestKey::digest), spec::dump_json(spec::encode(experiment)));
  run(database, "INSERT INTO blueprints VALUES (?, ?, ?)", id, os::random_token(),
      spec::write_blueprint(blueprint));
  insert_members(database, experiment, blueprint, environment_id);
}

void update_experiment(Database& database, const Experiment& experiment) {
  run(database, "UPDATE experiments SET finished_at = ?, record = ? WHERE id = ?",
      experiment.finished_at, spec::dump_json(spec::encode(experiment)), number_of(experiment.id));
}

void write_shift(Database& database, const Shift& shift) {
  const Event& event = shift.event;

  const auto write = [&](std::int64_t first, std::int64_t last) {
    run(database,
        "UPDATE jobs SET state = ?, reason = ?, message = ?, started_at = NULL, "
        "finished_at = NULLIF(?, CAST(0 AS BIGINT)), "
        "exit_code = NULL, retry_at = NULL, retries_used = 0, losses_in_a_row = 0, "
        "timeouts_requeued = 0, needs_approval = 0, score = NULL WHERE id BETWEEN ? AND ?",
        event.state, event.reason, event.message, is_finished(event.state) ? event.at : Time(),
        first, last);
    run(database,
        "INSERT INTO events SELECT id, (SELECT count(*) FROM events WHERE job_id = jobs.id), "
        "?, ?, ?, ? FROM jobs WHERE id BETWEEN ? AND ? AND length(spec) > 0",
        event.at, event.state, event.reason, event.message, first, last);
  };
  Pacer pacer(database);
  for (const IdRange& range : shift.ranges) {
    pacer.in_parts(range, write);
  }
}

void insert_rung(Database& database, const RungScore& score) {
  run(database, "INSERT INTO rungs VALUES (?, ?, ?)", score.job, score.rung, score.score);
}

std::optional<Experiment> select_experiment(Database& database, ExperimentId id) {
  Query row = database.query("SELECT record FROM experiments WHERE id = ?");
  if (!bind_all(row, number_of(id)).step()) {
    return std::nullopt;
  }
  return spec::decode_as<Experiment>(spec::parse_json(row.text()));
}

std::vector<ExperimentId> select_unfinished_experiments(Database& database) {
  std::vector<ExperimentId> ids;
  Query rows = database.query("SELECT id FROM experiments WHERE finished_at IS NULL ORDER BY id");
  while (rows.step()) {
    ids.push_back(ExperimentId{rows.number()});
  }
  return ids;
}

std::shared_ptr<const Blueprint> select_blueprint(Database& database, ExperimentId id) {
  static BlueprintCache cache;
  const auto text_of = [&](const char* sql) {
    Query row = database.query(sql);
    if (!bind_all(row, number_of(id)).step()) {
      throw std::runtime_error("the database lacks the blueprint of experiment " + name_of(id));
    }
    return row.text();
  };
  const std::string token = text_of("SELECT token FROM blueprints WHERE experiment_id = ?");
  std::shared_ptr<const Blueprint> blueprint = cache.find(token);
  if (!blueprint) {
    spec::Json json =
        spec::parse_json(text_of("SELECT content FROM blueprints WHERE experiment_id = ?"));
    blueprint = std::make_shared<Blueprint>(spec::read_blueprint(std::move(json)));
    cache.add(token, blueprint);
  }
  return blueprint;
}

std::vector<Member> select_members(Database& database, const Experiment& experiment) {
  std::vector<Member> members;
  members.reserve(static_cast<std::size_t>(experiment.size));
  Pacer(database).in_parts(jobs_of(experiment), [&](std::int64_t first, std::int64_t last) {
    Query rows = database.query(
        "SELECT state, reason, length(spec), message FROM jobs WHERE id BETWEEN ? AND ? ORDER BY "
        "id");
    bind_all(rows, first, last);
    while (rows.step()) {
      Member& member = members.emplace_back();
      read_all(rows, member.state, member.reason, member.is_stored);
      member.is_stored = member.is_stored || rows.text().starts_with(kWasPaused);
    }
  });
  if (std::ssize(members) != experiment.size) {
    if (experiment.finished_at) {
      throw being_pruned(experiment.id);
    }
    throw std::runtime_error("the database lacks jobs of experiment " + name_of(experiment.id));
  }
  return members;
}

std::vector<RungScore> select_rungs(Database& database, const Experiment& experiment) {
  std::vector<RungScore> scores;
  Query rows = database.query("SELECT job_id, rung, score FROM rungs WHERE job_id BETWEEN ? AND ?");
  bind_all(rows, experiment.first_job, jobs_of(experiment).last);
  while (rows.step()) {
    RungScore& score = scores.emplace_back();
    read_all(rows, score.job, score.rung, score.score);
  }
  return scores;
}

std::optional<BestTrial> select_best(Database& database, const Experiment& experiment) {
  if (experiment.objective.name.empty()) {
    return std::nullopt;
  }
  Query row = database.query(
      "SELECT id FROM jobs WHERE experiment_id = ? AND score IS NOT NULL "
      "ORDER BY score, id LIMIT 1");
  if (!bind_all(row, number_of(experiment.id)).step()) {
    return std::nullopt;
  }
  const Job job = select_job(database, JobId{row.number()}, History::left_out).value();
  return BestTrial{job.id, findings_of(job).results[job.spec.trial->objective.name].value};
}

std::optional<std::pair<ExperimentId, std::string>> select_experiment_request(
    Database& database, const std::string& user, const std::string& key) {
  Query row = database.query(
      R"(SELECT id, request_digest FROM experiments WHERE "user" = ? AND request_key = ?)");
  if (!bind_all(row, user, key).step()) {
    return std::nullopt;
  }
  const ExperimentId id{row.number()};
  return std::pair(id, row.text());
}

void Expander::expand(Job& job, ExperimentId id, History history) {
  if (experiment_.id != id) {
    blueprint_ = select_blueprint(database_, id);
    experiment_ = select_experiment(database_, id).value();
  }
  Job fresh = spec::member_job(experiment_, *blueprint_,
                               number_of(job.id) - number_of(experiment_.first_job));
  job.spec = std::move(fresh.spec);
  if (history == History::included) {
    job.history = std::move(fresh.history);
    if (job.finished_at) {
      job.history.push_back({*job.finished_at, job.state, job.reason, job.message});
    }
  }
}

}  // namespace corq::store
