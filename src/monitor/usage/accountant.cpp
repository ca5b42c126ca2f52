#include "monitor/usage/accountant.h"

#include <algorithm>

#include "monitor/usage/statement.h"
#include "monitor/usage/timeline.h"

namespace corq::monitor {
namespace {

store::SpanParts parts_for(Grouping by) {
  const auto shows = [&](Grouping name) { return by == name || by == Grouping::job; };
  return {.replica = false,
          .name = by == Grouping::job,
          .user = shows(Grouping::user),
          .team = shows(Grouping::team),
          .project = shows(Grouping::project),
          .other_totals = false};
}

constexpr store::SpanParts kPartsOfASeries{.name = false,
                                           .user = false,
                                           .team = false,
                                           .project = false,
                                           .setting = false,
                                           .work = false,
                                           .other_totals = false};

}  // namespace

std::vector<UsageRow> Accountant::groups(Grouping by, store::SpanFilter filter, Time now) {
  filter.parts = parts_for(by);
  const spec::Calendar days = calendar();
  std::vector<UsageRow> rows;
  reader_.read([&](store::Database& database) {
    Statement statement(by, filter.period, days, config_);
    select(database, filter, now, [&](const store::Span& span) {
      statement.add(span);
      return true;
    });
    rows = statement.rows();
  });
  return rows;
}

std::vector<UsageRow> Accountant::jobs(store::SpanFilter filter, std::size_t limit, Time now) {
  filter.parts = parts_for(Grouping::job);
  const spec::Calendar days = calendar();
  std::vector<UsageRow> rows;
  reader_.read([&](store::Database& database) {
    Statement statement(Grouping::job, filter.period, days, config_);
    // A job's row is whole only once the next has begun.
    select(database, filter, now, [&](const store::Span& span) {
      statement.add(span);
      return statement.size() <= limit;
    });
    rows = statement.rows();
    rows.resize(std::min(rows.size(), limit));
  });
  return rows;
}

std::vector<UsageBin> Accountant::series(store::SpanFilter filter, Time now) {
  filter.parts = kPartsOfASeries;
  filter.period = series_period(filter.period, now);
  std::vector<UsageBin> bins;
  reader_.read([&](store::Database& database) {
    Timeline timeline(filter.period, now);
    select(database, filter, now, [&](const store::Span& span) {
      timeline.add(span);
      return true;
    });
    bins = timeline.bins();
  });
  return bins;
}

void Accountant::select(store::Database& database, const store::SpanFilter& filter, Time now,
                        const std::function<bool(const store::Span&)>& take) const {
  std::map<ReplicaKey, Consumption> live;
  for (const ReplicaReading& reading : readings_.all()) {
    live.emplace(reading.run.key, reading.used);
  }
  store::select_spans(database, filter, [&](const store::Span& span) {
    if (span.end) {
      return take(span);
    }
    store::Span so_far = span;
    so_far.end = std::max(span.start, now);
    so_far.used = furthest(span.used, live[span.key]);
    return take(so_far);
  });
}

}  // namespace corq::monitor
