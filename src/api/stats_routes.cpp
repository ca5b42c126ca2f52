#include <fmt/core.h>

#include <algorithm>

#include "api/handlers.h"
#include "api/stats.h"
#include "api/top.h"
#include "monitor/parts.h"
#include "monitor/sample_history.h"
#include "os/machine.h"
#include "spec/instants.h"
#include "spec/roster_changes.h"
#include "spec/stats_json.h"
#include "spec/text.h"

namespace corq::api {
namespace {

constexpr std::int64_t kMostPoints = 20'000;
constexpr std::int64_t kUsualTopJobs = 100;
constexpr std::int64_t kMostTopJobs = 10'000;

std::optional<Time> time_in(const spec::Value& query, std::string_view name) {
  const spec::Value* time = member_of(query, name);
  if (time == nullptr) {
    return std::nullopt;
  }
  return time->parse(
      [](std::string_view text) { return spec::parse_past_time(text, os::wall_now()); });
}

Zoom zoom_from(const spec::Value& query) {
  Zoom zoom{.most_buckets = count_in(query, "points", 1, kMostPoints).value_or(kMostPoints)};
  zoom.since = time_in(query, "since");
  zoom.until = time_in(query, "until");
  if (zoom.until && zoom.since >= zoom.until) {
    throw invalid("since must be before until");
  }
  if (const spec::Value* step = member_of(query, "step")) {
    zoom.step = spec::read_duration(*step);
  }
  return zoom;
}

Timeline timeline_of(const Backend& backend, const std::vector<monitor::Track>& tracks,
                     const Zoom& zoom) {
  const auto load = [&](std::size_t i) { return backend.monitor.history->buckets(tracks[i]); };
  return zoomed(tracks.size(), load, zoom, backend.config.monitor.period);
}

void warn_if_unmeasured(net::Response& response, const Backend& backend) {
  if (!backend.config.monitor.is_on) {
    warn(response, "nothing is sampled, since the config's monitor.enabled is false");
  }
  if (const std::string trouble = backend.monitor.history->trouble(); !trouble.empty()) {
    warn(response, "samples are missing, since their history cannot be kept: " + trouble);
  }
}

template <typename Figures>
net::Response answer_with(const Call& call, const Figures& figures) {
  net::Response response = json_response(spec::encode(figures));
  warn_if_unmeasured(response, call.backend);
  return response;
}

net::Response history_response(const Call& call, spec::ObjectWriter& about,
                               const Timeline& points) {
  net::Response response = json_response(about("points", points).take());
  warn_if_unmeasured(response, call.backend);
  return response;
}

}  // namespace

net::Response get_job_stats(const Call& call) {
  return answer_with(call, job_stats(call.backend, call.job, count_in(call.query(), "attempt", 1)));
}

net::Response get_experiment_stats(const Call& call) {
  return answer_with(call, experiment_stats(call.backend, *call.experiment));
}

net::Response get_top(const Call& call) {
  const std::int64_t limit =
      count_in(call.query(), "limit", 1, kMostTopJobs).value_or(kUsualTopJobs);
  return answer_with(call, gather_top(call.backend, static_cast<std::size_t>(limit)));
}

net::Response get_job_history(const Call& call) {
  const spec::Value query = call.query();
  const Zoom zoom = zoom_from(query);
  const std::optional<std::int64_t> rank = count_in(query, "replica", 0);
  const Job job = call.backend.reader.get(call.job);
  const Attempt none;
  const Attempt* const found = attempt_of(job, count_in(query, "attempt", 1));
  const Attempt& attempt = found == nullptr ? none : *found;
  if (found != nullptr && rank >= std::ssize(attempt.replicas)) {
    throw not_found(fmt::format("job {} has no replica {}; its last is {}", number_of(call.job),
                                *rank, attempt.replicas.size() - 1));
  }

  std::vector<monitor::Track> tracks;
  Bytes limit;
  for (const Replica& replica : attempt.replicas) {
    if (!rank || rank == replica.rank) {
      tracks.push_back({call.job, attempt.number, replica.rank});
      limit += replica.placement.memory;
    }
  }
  spec::ObjectWriter about;
  about("id", call.job)("attempt", attempt.number)("replica", rank);
  about("memory_limit_bytes", limit > Bytes{} ? std::optional(limit) : std::nullopt);
  return history_response(call, about, timeline_of(call.backend, tracks, zoom));
}

net::Response get_node_history(const Call& call) {
  const Timeline points = timeline_of(call.backend, {{.node = call.name}}, zoom_from(call.query()));
  const auto is_named = [&](const NodeUse& use) { return use.node.name == call.name; };
  // A node that has left the cluster keeps its history.
  if (points.empty() && std::ranges::none_of(call.backend.controller.nodes(), is_named)) {
    throw not_found("there is no node " + spec::in_quotes(call.name));
  }
  spec::ObjectWriter about;
  return history_response(call, about("node", call.name), points);
}

}  // namespace corq::api
