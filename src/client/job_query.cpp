#include "client/job_query.h"

#include <fmt/format.h>

#include <algorithm>

#include "client/requests.h"
#include "spec/instants.h"
#include "spec/job_view.h"

namespace corq::client {
namespace {

/// Returns whether there are more than the listing's limit.
template <typename Entry, typename Read>
bool collect(Session& session, const Listing& listing, const Arrangement& arrangement,
             std::vector<Entry>& entries, const Read& read) {
  net::Fields query = query_for(listing, arrangement.sort ? "oldest" : "newest");
  if (arrangement.search) {
    query.emplace_back("search", *arrangement.search);
  }
  if (arrangement.sort) {
    query.emplace_back("sort", *arrangement.sort);
  }
  const bool has_more =
      for_each_entry(session, "/api/v1/jobs", query, listing.limit,
                     [&](const spec::Json& job) { entries.push_back(read(job)); });
  if (!arrangement.sort) {
    std::ranges::reverse(entries);
  }
  return has_more;
}

}  // namespace

net::Fields query_for(const Listing& listing, const char* order) {
  const JobFilter& filter = listing.filter;
  net::Fields query{{"order", order}, {"all", listing.all ? "true" : "false"}};
  if (!filter.states.empty()) {
    std::vector<std::string_view> words(filter.states.size());
    std::ranges::transform(filter.states, words.begin(), word_for<JobState>);
    query.emplace_back("state", fmt::format("{}", fmt::join(words, ",")));
  }
  if (filter.since) {
    query.emplace_back("since", spec::format_time(*filter.since));
  }
  if (filter.user) {
    query.emplace_back("user", *filter.user);
  }
  if (filter.name) {
    query.emplace_back("name", *filter.name);
  }
  if (filter.team) {
    query.emplace_back("team", *filter.team);
  }
  if (filter.experiment) {
    query.emplace_back("experiment", name_of(*filter.experiment));
  }
  if (listing.after) {
    query.emplace_back("cursor", std::to_string(number_of(*listing.after)));
  }
  if (listing.only_started) {
    query.emplace_back("started", "true");
  }
  return query;
}

JobList list_arranged(Session& session, const Listing& listing, const Arrangement& arrangement) {
  JobList list;
  list.has_more = collect(session, listing, arrangement, list.jobs, spec::read_job);
  return list;
}

std::string list_arranged_json(Session& session, const Listing& listing,
                               const Arrangement& arrangement) {
  std::vector<std::string> lines;
  collect(session, listing, arrangement, lines,
          [](const spec::Json& job) { return spec::dump_json(job); });
  return lines.empty() ? "[]" : fmt::format("[\n{}\n]", fmt::join(lines, ",\n"));
}

}  // namespace corq::client
