#include "store/ended_runs.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <unordered_map>
#include <utility>

#include "spec/job_json.h"
#include "store/columns.h"
#include "store/span_rows.h"

namespace corq::store {
namespace {

constexpr std::size_t kRunsInARoundTrip = 64;

constexpr const char* kSelectLabel =
    "SELECT name, \"user\", team, node FROM spans "
    "WHERE job_id = ? AND attempt = ? AND rank = ? AND restart = ?";
constexpr const char* kSelectAttempt =
    "SELECT outcome, replicas FROM attempts WHERE job_id = ? AND number = ?";

std::vector<std::int64_t> blocks_newest_first(Database& database, const Period& period) {
  Query rows = database.query(
      "SELECT number FROM span_blocks WHERE begins_at < ? AND ends_at > ? ORDER BY number DESC");
  bind_all(rows, period.to, period.from);
  std::vector<std::int64_t> numbers;
  while (rows.step()) {
    numbers.push_back(rows.number());
  }
  return numbers;
}

/// Reads each attempt once for all of its replicas that follow one another.
class DetailReader {
 public:
  explicit DetailReader(Database& database) : database_(database) {}

  void read_ahead(std::span<const EndedRun> runs) {
    const ReplicaKey* last = &loaded_;
    for (const EndedRun& run : runs) {
      const ReplicaKey& key = run.key;
      {
        Query label = database_.query(kSelectLabel);
        bind_all(label, key.job, key.attempt, key.rank, key.restart).read_ahead();
      }
      if (!is_same_attempt(key, *std::exchange(last, &key))) {
        Query attempt = database_.query(kSelectAttempt);
        bind_all(attempt, key.job, key.attempt).read_ahead();
      }
    }
  }

  RunDetails read(const EndedRun& run) {
    RunDetails details;
    const std::string node = read_label(run.key, details);
    if (!is_same_attempt(run.key, loaded_)) {
      load_attempt(run.key);
    }
    const auto replica = std::ranges::find(replicas_, run.key.rank, &Replica::rank);
    if (replica == replicas_.end()) {
      return details;
    }
    // A service's replica keeps its seat when it restarts, but only its last run ends the attempt.
    if (replica->placement.node == node) {
      details.gpus = replica->placement.gpus;
    }
    if (replica->restarts.count == run.key.restart) {
      details.outcome = outcome_;
    }
    return details;
  }

 private:
  static bool is_same_attempt(const ReplicaKey& a, const ReplicaKey& b) {
    return a.job == b.job && a.attempt == b.attempt;
  }

  /// Gives the node.
  std::string read_label(const ReplicaKey& key, RunDetails& details) {
    std::string node;
    Query row = database_.query(kSelectLabel);
    if (bind_all(row, key.job, key.attempt, key.rank, key.restart).step()) {
      read_all(row, details.name, details.user, details.team, node);
    }
    return node;
  }

  void load_attempt(const ReplicaKey& key) {
    loaded_ = key;
    replicas_.clear();
    Query row = database_.query(kSelectAttempt);
    if (bind_all(row, key.job, key.attempt).step()) {
      read_all(row, outcome_);
      spec::decode(spec::parse_json(row.text()), replicas_);
    }
  }

  Database& database_;
  ReplicaKey loaded_;
  std::optional<Outcome> outcome_;
  std::vector<Replica> replicas_;
};

}  // namespace

std::vector<EndedRun> select_ended_runs(Database& database, const std::vector<std::string>& nodes,
                                        const Period& period, std::size_t most) {
  std::vector<EndedRun> runs;
  if (nodes.empty()) {
    return runs;
  }
  std::unordered_map<std::string, std::size_t> places;
  for (std::size_t place = 0; place < nodes.size(); ++place) {
    places.emplace(nodes[place], place);
  }
  const std::string sql = fmt::format(
      "SELECT job_id, attempt, rank, restart, node, gpus, started_at, ended_at FROM spans "
      "WHERE job_id BETWEEN ? AND ? AND started_at < ? AND ended_at >= ? AND node IN ({}) "
      "ORDER BY job_id DESC",
      fmt::join(std::vector(nodes.size(), '?'), ", "));
  for (const std::int64_t block : blocks_newest_first(database, period)) {
    Query rows = database.query(sql);
    bind_all(rows, block * kJobsInABlock, (block + 1) * kJobsInABlock - 1, period.to, period.from);
    for (const std::string& node : nodes) {
      rows.bind(node);
    }
    while (rows.step()) {
      if (runs.size() == most) {
        return runs;
      }
      EndedRun& run = runs.emplace_back();
      std::string node;
      Gpus gpus;
      read_all(rows, run.key.job, run.key.attempt, run.key.rank, run.key.restart, node, gpus,
               run.period.from, run.period.to);
      run.node = places.at(node);
      run.has_gpus = gpus > Gpus{};
    }
  }
  return runs;
}

std::vector<RunDetails> select_details(Database& database, const std::vector<EndedRun>& runs) {
  DetailReader reader(database);
  std::vector<RunDetails> details;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (database.is_remote() && i % kRunsInARoundTrip == 0) {
      reader.read_ahead(std::span(runs).subspan(i, std::min(runs.size() - i, kRunsInARoundTrip)));
    }
    details.push_back(reader.read(runs[i]));
  }
  return details;
}

std::vector<Period> select_latest_periods(Database& database, int count) {
  Query rows = database.query(
      "SELECT started_at, ended_at FROM spans WHERE ended_at IS NOT NULL "
      "ORDER BY job_id DESC LIMIT ?");
  bind_all(rows, count);
  std::vector<Period> periods;
  while (rows.step()) {
    Period& period = periods.emplace_back();
    read_all(rows, period.from, period.to);
  }
  return periods;
}

}  // namespace corq::store
