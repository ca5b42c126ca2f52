#include "store/job_table.h"

#include <fmt/core.h>

#include <algorithm>

#include "store/columns.h"
#include "store/job_rows.h"
#include "store/long_read.h"

namespace corq::store {
namespace {

struct SortedIds {
  std::vector<JobId> ids;
  std::int64_t total = 0;
};

bool comes_before(const Match& one, const Match& other, const JobOrder& order) {
  if (one.value == other.value) {
    return order.newest_first ? one.id > other.id : one.id < other.id;
  }
  if (!one.value || !other.value) {
    return one.value.has_value();
  }
  return order.is_descending ? *one.value > *other.value : *one.value < *other.value;
}

SortedIds sort_by_scanning(Database& database, const JobSelection& selection, const JobOrder& order,
                           Window window, Time now) {
  const auto in_order = [&](const Match& one, const Match& other) {
    return comes_before(one, other, order);
  };
  const std::int64_t end = window.offset + window.limit;
  SortedIds result;
  std::vector<Match> first;
  const auto drop_the_rest = [&] {
    if (std::ssize(first) > end) {
      std::nth_element(first.begin(), first.begin() + end, first.end(), in_order);
      first.erase(first.begin() + end, first.end());
    }
  };
  scan_jobs(database, selection, order.key, now, [&](Match match) {
    ++result.total;
    first.push_back(std::move(match));
    if (std::ssize(first) > 2 * end) {
      drop_the_rest();
    }
  });
  drop_the_rest();
  std::ranges::sort(first, in_order);
  for (auto i = static_cast<std::size_t>(window.offset); i < first.size(); ++i) {
    result.ids.push_back(first[i].id);
  }
  return result;
}

/// For SQLite, where one state is a run of the index, and GROUP BY would sort the whole table.
Tally count_each_state(Database& database, JobSelection selection, IdRange bounds) {
  const std::vector<JobState> wanted = selection.filter.states;
  Tally counts;
  for (const std::string_view word : kWords<JobState>) {
    const JobState state = from_word<JobState>(word).value();
    if (wanted.empty() || std::ranges::count(wanted, state) > 0) {
      selection.filter.states = {state};
      Query count = database.query("SELECT count(*) " + selection_sql(selection));
      bind_selection(count, selection, bounds);
      counts[state] = count.step() ? count.number() : 0;
    }
  }
  return counts;
}

/// For PostgreSQL, whose kept plan may read the whole table for a single state.
Tally count_in_groups(Database& database, const JobSelection& selection, IdRange bounds) {
  Query rows = database.query(
      fmt::format("SELECT state, count(*) {} GROUP BY state", selection_sql(selection)));
  bind_selection(rows, selection, bounds);
  Tally counts;
  while (rows.step()) {
    JobState state{};
    read_value(rows, state);
    counts[state] = rows.number();
  }
  return counts;
}

Tally count_in_sql(Database& database, const JobSelection& selection) {
  const IdRange bounds = bounds_of(database, selection);
  return database.is_remote() ? count_in_groups(database, selection, bounds)
                              : count_each_state(database, selection, bounds);
}

std::string order_sql(const JobOrder& order) {
  const char* const direction = order.is_descending ? "DESC" : "ASC";
  if (order.key == SortKey::id) {
    return fmt::format("id {}", direction);
  }
  return fmt::format("{} {} NULLS LAST, id {}", sort_sql(order.key), direction,
                     order.newest_first ? "DESC" : "ASC");
}

void add_sorted(std::vector<JobId>& ids, Database& database, const JobSelection& selection,
                const JobOrder& order, Window window, Time now) {
  const IdRange bounds = bounds_of(database, selection);
  Query rows = database.query(fmt::format("SELECT id {} ORDER BY {} LIMIT ? OFFSET ?",
                                          selection_sql(selection), order_sql(order)));
  bind_selection(rows, selection, bounds);
  bind_sort(rows, order.key, now);
  bind_all(rows, window.limit, window.offset);
  while (rows.step()) {
    ids.push_back(JobId{rows.number()});
  }
}

/// The queue's usual order. Each state is a run of the index, so nothing needs sorting.
std::vector<JobId> page_by_state(Database& database, JobSelection selection, const JobOrder& order,
                                 Window window, const Tally& counts) {
  auto states = kStateOrder;
  if (order.is_descending) {
    std::ranges::reverse(states);
  }
  std::vector<JobId> ids;
  for (const JobState state : states) {
    const std::int64_t wanted = window.limit - std::ssize(ids);
    if (wanted > 0 && window.offset < counts[state]) {
      selection.filter.states = {state};
      add_sorted(ids, database, selection, {.is_descending = order.newest_first},
                 {window.offset, wanted}, {});
    }
    window.offset = std::max<std::int64_t>(window.offset - counts[state], 0);
  }
  return ids;
}

SortedIds sort_in_sql(Database& database, const JobSelection& selection, const JobOrder& order,
                      Window window, Time now) {
  const Tally counts = count_in_sql(database, selection);
  SortedIds result{.total = counts.sum([](JobState) { return true; })};
  if (order.key == SortKey::state) {
    result.ids = page_by_state(database, selection, order, window, counts);
  } else if (window.offset < result.total) {
    window.limit = std::min(window.limit, result.total - window.offset);
    add_sorted(result.ids, database, selection, order, window, now);
  }
  return result;
}

Tally count_by_scanning(Database& database, const JobSelection& selection) {
  Tally counts;
  scan_jobs(database, selection, SortKey::id, {},
            [&](const Match& match) { ++counts[match.state]; });
  return counts;
}

}  // namespace

JobTable read_table(Reader& reader, const JobSelection& selection, const JobOrder& order,
                    Window window, Time now) {
  const auto sort = needs_specs(selection, order.key) ? sort_by_scanning : sort_in_sql;
  JobTable table;
  read_in_turn(reader, [&](Database& database) {
    const SortedIds sorted = sort(database, selection, order, window, now);
    table = {.total = sorted.total};
    select_jobs(database, sorted.ids, History::left_out, [&](Job job) {
      table.jobs.push_back(std::move(job));
      return !fill_a_page(table.jobs);
    });
  });
  return table;
}

Tally read_counts(Reader& reader, const JobSelection& selection) {
  Tally counts;
  read_in_turn(reader, [&](Database& database) {
    counts = needs_specs(selection) ? count_by_scanning(database, selection)
                                    : count_in_sql(database, selection);
  });
  return counts;
}

std::map<JobState, std::vector<JobId>> read_ids(Reader& reader, const JobSelection& selection,
                                                std::int64_t most) {
  std::map<JobState, std::vector<JobId>> found;
  read_in_turn(reader, [&](Database& database) {
    found.clear();
    std::int64_t count = 0;
    scan_jobs(database, selection, SortKey::id, {}, [&](const Match& match) {
      if (++count > most) {
        throw invalid(fmt::format("more than {} jobs match; narrow the filter", most));
      }
      found[match.state].push_back(match.id);
    });
  });
  for (auto& [state, ids] : found) {
    std::ranges::sort(ids);
  }
  return found;
}

std::set<std::string> read_owners(Reader& reader, const std::vector<JobId>& ids) {
  static const std::string kSelect = R"(SELECT "user" FROM jobs WHERE id = ?)";
  const std::set<JobId> distinct(ids.begin(), ids.end());
  std::set<std::string> owners;
  reader.read([&](Database& database) {
    for (const JobId id : distinct) {
      Query row = database.query(kSelect);
      bind_all(row, id).read_ahead();
    }
    for (const JobId id : distinct) {
      if (Query row = database.query(kSelect); bind_all(row, id).step()) {
        owners.insert(row.text());
      }
    }
  });
  return owners;
}

}  // namespace corq::store
