#include "api/listings.h"

#include <fmt/core.h>

#include "os/files.h"
#include "os/machine.h"
#include "spec/instants.h"
#include "spec/limits.h"
#include "spec/quantities.h"
#include "spec/terms_options.h"

namespace corq::api {
namespace {

constexpr std::int64_t kLargestPage = 1000;

}  // namespace

JobFilter filter_from(const spec::Value& query) {
  JobFilter filter;
  if (const spec::Value* states = member_of(query, "state")) {
    for (const std::string& word : os::split(states->text, ',')) {
      filter.states.push_back(spec::parse_state(word));
    }
  }
  if (const spec::Value* since = member_of(query, "since")) {
    filter.since = since->parse(
        [](std::string_view text) { return spec::parse_past_time(text, os::wall_now()); });
  }
  if (const spec::Value* user = member_of(query, "user")) {
    filter.user = user->text;
  }
  if (const spec::Value* name = member_of(query, "name")) {
    filter.name = name->text;
  }
  if (const spec::Value* team = member_of(query, "team")) {
    filter.team = team->parse(spec::parse_team_name);
  }
  if (const spec::Value* experiment = member_of(query, "experiment")) {
    filter.experiment = experiment->parse(spec::parse_experiment_id);
  }
  if (filter.states.empty() && !filter.since && !flag_in(query, "all")) {
    filter.states.assign(kUnfinishedStates.begin(), kUnfinishedStates.end());
  }
  return filter;
}

store::Page page_from(const spec::Value& query) {
  store::Page page{.limit = static_cast<std::size_t>(
                       count_in(query, "limit", 1, kLargestPage).value_or(kLargestPage))};
  if (const spec::Value* order = member_of(query, "order")) {
    if (order->text != "oldest" && order->text != "newest") {
      throw order->error("expected oldest or newest");
    }
    page.newest_first = order->text == "newest";
  }
  if (const auto cursor = count_in(query, "cursor", 0)) {
    page.after = JobId{*cursor};
  }
  page.has_started_only = flag_in(query, "started");
  return page;
}

void link_next_page(net::Response& response, const net::Request& request, std::int64_t last) {
  const std::string cursor = std::to_string(last);
  net::Fields query = request.query;
  std::erase_if(query, [](const auto& field) { return field.first == "cursor"; });
  query.emplace_back("cursor", cursor);
  response.headers.emplace_back(
      "Link", fmt::format("<{}>; rel=\"next\"", net::make_target(request.path, query)));
  response.headers.emplace_back("Corq-Next-Cursor", cursor);
}

std::size_t offset_from(const spec::Value& query) {
  return static_cast<std::size_t>(count_in(query, "offset", 0, INT32_MAX).value_or(0));
}

void tell_total(net::Response& response, std::size_t total) {
  response.headers.emplace_back("Corq-Total", std::to_string(total));
}

}  // namespace corq::api
