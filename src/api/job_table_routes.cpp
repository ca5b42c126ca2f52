#include <algorithm>

#include "api/handlers.h"
#include "api/job_table_routes.h"
#include "api/listings.h"
#include "os/machine.h"
#include "spec/job_search.h"
#include "spec/job_view.h"
#include "store/job_table.h"

namespace corq::api {
namespace {

constexpr std::int64_t kLargestOffset = 1'000'000'000;

store::JobSelection selection_from(const spec::Value& query) {
  store::JobSelection selection{.filter = filter_from(query),
                                .has_started_only = flag_in(query, "started")};
  if (const spec::Value* node = member_of(query, "node")) {
    selection.node = node->text;
  }
  if (const spec::Value* project = member_of(query, "project")) {
    selection.project = project->text;
  }
  if (const spec::Value* search = member_of(query, "search")) {
    selection.search = search->parse(spec::parse_search);
  }
  return selection;
}

JobOrder order_from(const spec::Value& query, bool newest_first) {
  const spec::Value* sort = member_of(query, "sort");
  JobOrder order =
      sort == nullptr ? JobOrder{.is_descending = newest_first} : sort->parse(spec::parse_sort);
  order.newest_first = newest_first;
  return order;
}

/// An object with a member for every state.
template <typename Show>
spec::Json by_state(const Show& show) {
  spec::Json object = spec::Json::object();
  for (const std::string_view word : kWords<JobState>) {
    object[std::string(word)] = spec::encode(show(from_word<JobState>(word).value()));
  }
  return object;
}

}  // namespace

spec::Json show_listing(const std::vector<Job>& jobs) {
  spec::Json list = spec::Json::array();
  for (const Job& job : jobs) {
    list.push_back(spec::show_job(job, spec::Detail::listing));
  }
  return list;
}

bool asks_for_table(const spec::Value& query) {
  return std::ranges::any_of(std::array{"search", "sort", "offset", "node", "project"},
                             [&](const char* name) { return member_of(query, name) != nullptr; });
}

net::Response list_job_table(const Call& call) {
  const spec::Value query = call.query();
  const store::Page page = page_from(query);
  // Here a cursor is the offset of its page.
  const std::int64_t offset = count_in(query, "offset", 0, kLargestOffset).value_or(0);
  const store::Window window{
      .offset = count_in(query, "cursor", 0, kLargestOffset).value_or(offset),
      .limit = static_cast<std::int64_t>(page.limit)};
  store::JobTable table =
      store::read_table(call.backend.reader, selection_from(query),
                        order_from(query, page.newest_first), window, os::wall_now());
  call.backend.explain(table.jobs);

  net::Response response = json_response(show_listing(table.jobs));
  tell_total(response, static_cast<std::size_t>(table.total));
  if (const std::int64_t end = window.offset + std::ssize(table.jobs); end < table.total) {
    link_next_page(response, call.request, end);
  }
  return response;
}

net::Response count_jobs(const Call& call) {
  const Tally counts = store::read_counts(call.backend.reader, selection_from(call.query()));
  return json_response(by_state([&](JobState state) { return counts[state]; }));
}

net::Response list_job_ids(const Call& call) {
  auto ids =
      store::read_ids(call.backend.reader, selection_from(call.query()), kMostJobsInAnExperiment);
  return json_response(by_state([&](JobState state) { return std::move(ids[state]); }));
}

}  // namespace corq::api
