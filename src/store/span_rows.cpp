#include "store/span_rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>

#include "store/columns.h"

namespace corq::store {
namespace {

constexpr std::string_view kKey = "job_id = ? AND attempt = ? AND rank = ? AND restart = ?";

template <typename Totals, typename Visit>
void for_each_total(Totals& used, const SpanParts& parts, Visit visit) {
  visit("memory_peak", used.memory_peak);
  visit("io_read", used.io_read);
  visit("io_written", used.io_written);
  visit("scratch_peak", used.scratch_peak);
  if (parts.work) {
    visit("cpu_time", used.cpu_time);
    visit("gpu_busy", used.gpu_busy);
    visit("gpu_joules", used.gpu_joules);
  }
  if (parts.other_totals) {
    visit("net_received", used.net_received);
    visit("net_sent", used.net_sent);
    visit("gpu_watched", used.gpu_watched);
    visit("gpu_memory_peak", used.gpu_memory_peak);
  }
}

template <typename Row, typename Visit>
void for_each_column(Row& span, const SpanParts& parts, Visit visit) {
  visit("job_id", span.key.job);
  if (parts.replica) {
    visit("attempt", span.key.attempt);
    visit("rank", span.key.rank);
    visit("restart", span.key.restart);
  }
  if (parts.name) {
    visit("name", span.name);
  }
  if (parts.user) {
    visit(R"("user")", span.user);
  }
  if (parts.team) {
    visit("team", span.team);
  }
  if (parts.project) {
    visit("project", span.project);
  }
  if (parts.setting) {
    visit("node", span.node);
    visit("image", span.image);
    visit("gpu_type", span.gpu_type);
  }
  visit("gpus", span.gpus);
  visit("cpus", span.cpus);
  visit("memory", span.memory);
  visit("started_at", span.start);
  visit("ended_at", span.end);
  for_each_total(span.used, parts, visit);
}

/// Makes a list for SQL: `pattern` for each column that it visits, which that calls {0}.
auto listing(std::string& list, std::string_view pattern) {
  return [&list, pattern](std::string_view column, const auto& /*value*/) {
    list += (list.empty() ? "" : ", ") + fmt::format(fmt::runtime(pattern), column);
  };
}

std::string list_totals(std::string_view pattern) {
  std::string list;
  const Consumption any;
  for_each_total(any, {}, listing(list, pattern));
  return list;
}

std::string list_columns(std::string_view pattern, const SpanParts& parts = {}) {
  std::string list;
  const Span any;
  for_each_column(any, parts, listing(list, pattern));
  return list;
}

auto reading(Query& row) {
  return [&row](std::string_view /*column*/, auto& value) { read_value(row, value); };
}

void bind_key(Query& query, const ReplicaKey& key) {
  bind_all(query, key.job, key.attempt, key.rank, key.restart);
}

std::string select_where(const std::string& condition, const SpanParts& parts = {}) {
  return fmt::format(
      "SELECT {} FROM spans WHERE job_id BETWEEN ? AND ?{} ORDER BY job_id, attempt, rank, restart",
      list_columns("{0}", parts), condition);
}

struct BlockToRead {
  std::int64_t number = 0;
  bool has_active_jobs = false;
};

/// A block's days do not grow while its jobs merely run on, so those of active jobs always count.
std::vector<BlockToRead> blocks_for(Database& database, const SpanFilter& filter) {
  static const std::string kSql = fmt::format(
      "WITH active AS (SELECT id / {} FROM jobs WHERE state IN ('starting', 'running', "
      "'stopping')) "
      "SELECT number, number IN (SELECT * FROM active) FROM span_blocks WHERE number >= ? AND "
      "begins_at < ? AND (ends_at > ? OR number IN (SELECT * FROM active)) ORDER BY number",
      kJobsInABlock);
  Query rows = database.query(kSql);
  bind_all(rows, number_of(filter.after) / kJobsInABlock, filter.period.to, filter.period.from);
  std::vector<BlockToRead> blocks;
  while (rows.step()) {
    BlockToRead& block = blocks.emplace_back();
    read_all(rows, block.number, block.has_active_jobs);
  }
  return blocks;
}

/// A part of a WHERE clause, and its parameters.
struct Condition {
  std::string sql;
  std::vector<std::string> names;
};

Condition names_in(const SpanFilter& filter) {
  Condition condition;
  const auto require = [&](std::string_view column, const std::optional<std::string>& name) {
    if (name) {
      condition.sql += fmt::format(" AND {} = ?", column);
      condition.names.push_back(*name);
    }
  };
  require(R"("user")", filter.user);
  require("team", filter.team);
  require("project", filter.project);
  if (filter.viewer) {
    condition.sql += R"( AND ("user" = ?)";
    condition.names.push_back(filter.viewer->user);
    for (const std::string& team : filter.viewer->teams) {
      condition.sql += " OR team = ?";
      condition.names.push_back(team);
    }
    condition.sql += ')';
  }
  return condition;
}

}  // namespace

void for_each_span(Database& database, JobId first, JobId last,
                   const std::function<void(const Span&)>& visit) {
  static const std::string kSql = select_where("");
  Span span;
  // PostgreSQL sends a whole answer at once, so each is kept small.
  for (std::int64_t from = number_of(first); from <= number_of(last); from += kJobsInABlock) {
    Query rows = database.query(kSql);
    bind_all(rows, from, std::min(from + kJobsInABlock - 1, number_of(last)));
    while (rows.step()) {
      for_each_column(span, {}, reading(rows));
      visit(span);
    }
  }
}

Consumption select_totals(Database& database, const ReplicaKey& key) {
  static const std::string kSql =
      fmt::format("SELECT {} FROM spans WHERE {}", list_totals("{0}"), kKey);
  Query row = database.query(kSql);
  bind_key(row, key);
  Consumption used;
  if (row.step()) {
    for_each_total(used, {}, reading(row));
  }
  return used;
}

void write_span(Database& database, const Span& span) {
  static const std::string kSql = fmt::format(
      "INSERT INTO spans ({}) VALUES ({}) "
      "ON CONFLICT (job_id, attempt, rank, restart) DO UPDATE SET "
      "name = excluded.name, started_at = excluded.started_at, ended_at = excluded.ended_at, {}",
      list_columns("{0}"), list_columns("?"),
      list_totals("{0} = CASE WHEN excluded.{0} > coalesce(spans.{0}, -1) THEN excluded.{0} "
                  "ELSE spans.{0} END"));
  Query query = database.query(kSql);
  for_each_column(
      span, {}, [&](std::string_view /*column*/, const auto& value) { bind_value(query, value); });
  query.run();
}

void raise_totals(Database& database, const ReplicaKey& key, const std::string& node,
                  const Consumption& used) {
  static const std::string kSql =
      fmt::format("UPDATE spans SET {} WHERE {} AND node = ?",
                  list_totals("{0} = CASE WHEN ? > coalesce({0}, -1) THEN ? ELSE {0} END"), kKey);
  Query query = database.query(kSql);
  for_each_total(used, {}, [&](std::string_view /*column*/, const auto& total) {
    bind_all(query, total, total);
  });
  bind_key(query, key);
  bind_all(query, node).run();
}

SpanBlock SpanBlock::around(const Span& span) {
  using std::chrono::days;
  using std::chrono::floor;
  return {number_of(span.key.job) / kJobsInABlock,
          {floor<days>(span.start), floor<days>(span.end.value_or(span.start)) + days(1)}};
}

void widen_block(Database& database, const SpanBlock& block) {
  run(database, "INSERT INTO span_blocks VALUES (?, ?, ?) ON CONFLICT DO NOTHING", block.number,
      block.days.from, block.days.to);
  run(database, "UPDATE span_blocks SET begins_at = ? WHERE number = ? AND begins_at > ?",
      block.days.from, block.number, block.days.from);
  run(database, "UPDATE span_blocks SET ends_at = ? WHERE number = ? AND ends_at < ?",
      block.days.to, block.number, block.days.to);
}

void select_spans(Database& database, const SpanFilter& filter,
                  const std::function<bool(const Span&)>& take) {
  const Condition condition = names_in(filter);
  const std::string where =
      " AND started_at < ? AND (ended_at IS NULL OR ended_at >= ?)" + condition.sql;
  for (const BlockToRead& block : blocks_for(database, filter)) {
    SpanParts parts = filter.parts;
    parts.replica = parts.replica || block.has_active_jobs;
    Span span;
    const std::int64_t first = block.number * kJobsInABlock;
    Query rows = database.query(select_where(where, parts));
    bind_all(rows, std::max(first, number_of(filter.after) + 1), first + kJobsInABlock - 1,
             filter.period.to, filter.period.from);
    for (const std::string& name : condition.names) {
      rows.bind(name);
    }
    while (rows.step()) {
      for_each_column(span, parts, reading(rows));
      if (!take(span)) {
        return;
      }
    }
  }
}

}  // namespace corq::store
