#include <algorithm>

#include "api/handlers.h"
#include "api/listings.h"
#include "api/timeline/bars.h"
#include "api/timeline/fitting_span.h"
#include "os/machine.h"
#include "spec/instants.h"
#include "spec/natural_order.h"
#include "spec/quantities.h"
#include "spec/roster_json.h"
#include "spec/text.h"
#include "store/ended_runs.h"
#include "store/long_read.h"

namespace corq::api {
namespace {

using control::Timetable;

constexpr std::int64_t kUsualPage = 10;
constexpr std::int64_t kLargestPage = 50;
constexpr std::size_t kMostListed = 20;
constexpr int kRunsToFit = 20;
constexpr auto kLongestPeriod = std::chrono::days(366);

std::optional<Time> time_in(const spec::Value& query, std::string_view name, Time now) {
  const spec::Value* value = member_of(query, name);
  if (value == nullptr) {
    return std::nullopt;
  }
  return value->parse([&](std::string_view text) {
    return text.starts_with('+') ? now + spec::parse_duration(text.substr(1))
                                 : spec::parse_past_time(text, now);
  });
}

Period period_from(const Call& call, const Timetable& timetable, Time now) {
  const spec::Value query = call.query();
  std::optional<Time> since = time_in(query, "since", now);
  std::optional<Time> until = time_in(query, "until", now);
  if (!since || !until) {
    std::vector<Period> latest;
    call.backend.reader.read([&](store::Database& database) {
      latest = store::select_latest_periods(database, kRunsToFit);
    });
    const Duration half = fitting_span(timetable, latest, now) / 2;
    since = since.value_or(std::min(now, until.value_or(now)) - half);
    until = until.value_or(std::max(now, *since) + half);
  }
  if (*until <= *since) {
    throw invalid("until: it must come after since; a time ahead is written like +2h");
  }
  if (*until - *since > kLongestPeriod) {
    throw invalid("since and until may be at most 366 days apart");
  }
  return {*since, *until};
}

/// In the natural order of their names.
std::vector<const NodeUse*> matching_nodes(const Timetable& timetable, const spec::Value& query) {
  const spec::Value* search = member_of(query, "search");
  const std::string wanted = search != nullptr ? spec::lower_case(spec::trimmed(search->text)) : "";
  const auto matches = [&](const std::string& text) {
    return wanted.empty() || spec::lower_case(text).find(wanted) != std::string::npos;
  };
  std::vector<const NodeUse*> nodes;
  for (const NodeUse& use : timetable.nodes) {
    if (matches(use.node.name) || std::ranges::any_of(use.node.gpus, matches, &Gpu::type)) {
      nodes.push_back(&use);
    }
  }
  std::ranges::sort(nodes, spec::is_naturally_before,
                    [](const NodeUse* use) { return std::string_view(use->node.name); });
  return nodes;
}

void write_label(spec::ObjectWriter& writer, const control::JobLabel& job) {
  writer("job", job.id == JobId{} ? std::nullopt : std::optional(job.id))
      .or_null("name", job.name)
      .or_null("user", job.user)
      .or_null("team", job.team);
}

spec::Json show_bar(const Bar& bar) {
  spec::ObjectWriter writer;
  write_label(writer("kind", bar.kind), bar.job);
  writer("attempt", bar.attempt)("gpus", bar.gpus)("share", bar.share);
  writer("start", bar.start)("end", bar.end)("end_basis", bar.end_basis);
  writer("uncertain", bar.is_uncertain)("outcome", bar.outcome);
  return writer("count", bar.count)("failures", bar.failures).take();
}

spec::Json show_node(const NodeUse& use, const std::vector<Bar>& bars) {
  spec::Json gpus = spec::Json::array();
  for (const Gpu& gpu : use.node.gpus) {
    gpus.push_back(
        spec::ObjectWriter()("index", gpu.index)("type", gpu.type)("state", gpu.state).take());
  }
  spec::Json shown = spec::Json::array();
  for (const Bar& bar : bars) {
    shown.push_back(show_bar(bar));
  }
  spec::ObjectWriter writer;
  writer("name", use.node.name).or_null("fault", use.node.fault)("drain", use.drain);
  return writer.raw("gpus", std::move(gpus)).raw("bars", std::move(shown)).take();
}

spec::Json show_places(const std::vector<Placement>& placements) {
  spec::Json places = spec::Json::array();
  for (const Placement& placement : placements) {
    std::vector<int> gpus;
    for (const GpuShare& card : placement.gpus) {
      gpus.push_back(card.index);
    }
    std::ranges::sort(gpus);
    places.push_back(spec::ObjectWriter()("node", placement.node)("gpus", gpus).take());
  }
  return places;
}

spec::Json show_next(const Timetable& timetable) {
  spec::Json next = spec::Json::array();
  for (std::size_t i = 0; i < std::min(timetable.planned.size(), kMostListed); ++i) {
    const auto& [job, plan] = timetable.planned[i];
    spec::ObjectWriter writer;
    write_label(writer, job);
    writer("start", plan.start.at)("end", plan.end.at)("end_basis", plan.end.basis);
    writer("uncertain", plan.start.is_uncertain).raw("places", show_places(plan.placements));
    next.push_back(writer.take());
  }
  return next;
}

spec::Json show_reservations(const Timetable& timetable) {
  spec::Json all = spec::Json::array();
  for (std::size_t i = 0; i < std::min(timetable.reserved.size(), kMostListed); ++i) {
    const auto& [job, reservation] = timetable.reserved[i];
    spec::ObjectWriter writer;
    write_label(writer, job);
    writer("within", reservation.within)("start", reservation.from)("end", reservation.until);
    all.push_back(writer.raw("places", show_places(reservation.placements)).take());
  }
  return all;
}

spec::Json show_unplanned(const Timetable::Unplanned& counts) {
  spec::ObjectWriter writer;
  writer("far_back", counts.far_back)("blocked", counts.blocked);
  writer("unpredictable", counts.unpredictable)("too_large", counts.too_large);
  return writer("after_others", counts.after_others)("unapproved", counts.unapproved).take();
}

}  // namespace

net::Response get_timeline(const Call& call) {
  const spec::Value query = call.query();
  const std::int64_t offset = count_in(query, "offset", 0).value_or(0);
  const std::int64_t limit = count_in(query, "limit", 1, kLargestPage).value_or(kUsualPage);
  const control::IssuedTimetable issued = call.backend.controller.timetable();
  const Timetable& timetable = *issued.timetable;
  const Time now = os::wall_now();
  const Period period = period_from(call, timetable, now);

  std::vector<const NodeUse*> page = matching_nodes(timetable, query);
  const std::int64_t total = std::ssize(page);
  page.erase(page.begin(), page.begin() + std::min(offset, total));
  page.resize(std::min(page.size(), static_cast<std::size_t>(limit)));
  std::vector<std::string> names;
  for (const NodeUse* use : page) {
    names.push_back(use->node.name);
  }
  NodeBars bars;
  store::read_in_turn(call.backend.reader, [&](store::Database& database) {
    bars = bars_on(names, period, now, timetable, database);
  });

  spec::Json nodes = spec::Json::array();
  for (std::size_t i = 0; i < page.size(); ++i) {
    nodes.push_back(show_node(*page[i], bars.by_node[i]));
  }
  spec::ObjectWriter writer;
  writer("now", now)("since", period.from)("until", period.to)("newer_in", issued.newer_in);
  writer("partial", bars.is_partial).raw("nodes", std::move(nodes));
  writer("reserved", timetable.reserved.size()).raw("reservations", show_reservations(timetable));
  writer.raw("next", show_next(timetable));
  writer("planned", timetable.planned.size()).raw("unplanned", show_unplanned(timetable.unplanned));
  net::Response response = json_response(writer.take());
  tell_total(response, static_cast<std::size_t>(total));
  return response;
}

}  // namespace corq::api
