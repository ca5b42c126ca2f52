#include <fmt/core.h>

#include <algorithm>

#include "api/handlers.h"
#include "api/listings.h"
#include "api/membership.h"
#include "api/usage_csv.h"
#include "monitor/parts.h"
#include "monitor/usage/accountant.h"
#include "os/machine.h"
#include "spec/limits.h"
#include "spec/roster_changes.h"
#include "spec/usage_json.h"
#include "spec/usage_options.h"

namespace corq::api {
namespace {

Period period_from(const spec::Value& query, const spec::Calendar& calendar, Time now) {
  const spec::Value* from = member_of(query, "from");
  const spec::Value* to = member_of(query, "to");
  if (const spec::Value* month = member_of(query, "month")) {
    if (from != nullptr || to != nullptr) {
      throw invalid("give a month, or from and to, but not both");
    }
    return month->parse([&](std::string_view text) { return calendar.parse_month(text, now); });
  }
  const auto parse = [&](std::string_view text) { return calendar.parse_time(text, now); };
  Period period;
  period.from = from == nullptr ? period.from : from->parse(parse);
  period.to = to == nullptr ? period.to : to->parse(parse);
  if (period.to <= period.from) {
    throw invalid("the period is empty: it leaves out its end, so that must come after its start");
  }
  return period;
}

std::optional<store::Viewer> viewer_of(const Call& call) {
  if (call.caller.is_admin) {
    return std::nullopt;
  }
  store::Viewer viewer{.user = call.caller.user};
  const std::shared_ptr<const Roster> roster = call.backend.controller.roster();
  for (const auto& [name, team] : roster->teams) {
    if (team.admins.contains(viewer.user)) {
      viewer.teams.push_back(name);
    }
  }
  return viewer;
}

store::SpanFilter span_filter(const Call& call, const spec::Value& query, Time now) {
  store::SpanFilter filter{
      .period = period_from(query, call.backend.monitor.accountant->calendar(), now),
      .viewer = viewer_of(call)};
  if (const spec::Value* user = member_of(query, "user")) {
    filter.user = user->parse(spec::parse_login_name);
  }
  if (const spec::Value* team = member_of(query, "team")) {
    filter.team = spec::lifts(*team) ? "" : team->parse(spec::parse_team_name);
  }
  if (const spec::Value* project = member_of(query, "project")) {
    filter.project = project->parse(spec::parse_project);
  }
  const std::optional<store::Viewer>& viewer = filter.viewer;
  if (viewer && viewer->teams.empty() && filter.user && filter.user != viewer->user) {
    throw forbidden(
        fmt::format("only an admin, or a team's admin, may see what {} has used", *filter.user));
  }
  return filter;
}

/// So that a part is not taken for a team's, a project's or a user's whole use.
void warn_if_partial(net::Response& response, const store::SpanFilter& filter) {
  const std::optional<store::Viewer>& viewer = filter.viewer;
  if (!viewer || filter.user == viewer->user ||
      (filter.team && std::ranges::count(viewer->teams, *filter.team) > 0)) {
    return;
  }
  warn(response,
       viewer->teams.empty()
           ? "this counts only your own jobs"
           : "this counts only your own jobs, and those of the teams whose admin you are");
}

/// It is no error, since a team that has been removed keeps its usage.
void warn_if_no_such_team(net::Response& response, const Call& call,
                          const store::SpanFilter& filter) {
  const std::string team = filter.team.value_or("");
  const std::shared_ptr<const Roster> roster = call.backend.controller.roster();
  if (!team.empty() && !roster->teams.contains(team)) {
    warn(response, no_such_team(team, *roster).what());
  }
}

bool wants_csv(const spec::Value& query) {
  const spec::Value* format = member_of(query, "format");
  if (format == nullptr || format->text == "json") {
    return false;
  }
  if (format->text != "csv") {
    throw format->error("expected json or csv");
  }
  if (member_of(query, "limit") != nullptr || member_of(query, "cursor") != nullptr) {
    throw invalid("CSV has every row, so it goes with neither limit nor cursor");
  }
  return true;
}

net::Response rows_response(const std::vector<UsageRow>& rows, Grouping by) {
  spec::Json list = spec::Json::array();
  for (const UsageRow& row : rows) {
    list.push_back(spec::show_usage(row, by));
  }
  return json_response(list);
}

}  // namespace

net::Response get_usage(const Call& call) {
  monitor::Accountant& accountant = *call.backend.monitor.accountant;
  const spec::Value query = call.query();
  const Time now = os::wall_now();
  store::SpanFilter filter = span_filter(call, query, now);
  const spec::Value* grouping = member_of(query, "by");
  const Grouping by = grouping == nullptr ? Grouping::user : grouping->parse(spec::parse_grouping);
  if (wants_csv(query)) {
    net::Response file = usage_csv(accountant, by, filter, now);
    warn_if_partial(file, filter);
    return file;
  }
  const store::Page page = page_from(query);
  if (by == Grouping::job) {
    filter.after = page.after.value_or(JobId{});
  }
  const std::vector<UsageRow> rows = by == Grouping::job ? accountant.jobs(filter, page.limit, now)
                                                         : accountant.groups(by, filter, now);
  net::Response response = rows_response(rows, by);
  const bool is_narrowed = filter.user || filter.team || filter.project;
  if (!page.after && (is_narrowed || by == Grouping::team || by == Grouping::project)) {
    warn_if_partial(response, filter);
  }
  if (rows.empty() && !page.after) {
    warn_if_no_such_team(response, call, filter);
  }
  if (by == Grouping::job && rows.size() == page.limit) {
    link_next_page(response, call.request, number_of(rows.back().job));
  }
  return response;
}

net::Response get_usage_series(const Call& call) {
  const Time now = os::wall_now();
  const store::SpanFilter filter = span_filter(call, call.query(), now);
  const bool is_csv = wants_csv(call.query());
  const std::vector<UsageBin> bins = call.backend.monitor.accountant->series(filter, now);
  net::Response response = is_csv ? series_csv(bins) : json_response(spec::encode(bins));
  warn_if_partial(response, filter);
  if (std::ranges::all_of(bins, [](const UsageBin& bin) { return bin.jobs == 0; })) {
    warn_if_no_such_team(response, call, filter);
  }
  return response;
}

}  // namespace corq::api
