#include <fmt/core.h>

#include <algorithm>

#include "api/cluster_json.h"
#include "api/handlers.h"
#include "api/listings.h"
#include "api/shared_activity.h"
#include "monitor/cluster/cluster_watch.h"
#include "monitor/parts.h"
#include "os/machine.h"
#include "spec/agent_json.h"
#include "spec/folding.h"
#include "spec/instants.h"
#include "spec/job_search.h"
#include "spec/limits.h"
#include "spec/node_json.h"
#include "spec/text.h"

namespace corq::api {
namespace {

constexpr std::size_t kLongestReason = 256;
constexpr std::int64_t kUsualPage = 100;
constexpr std::int64_t kLargestPage = 1000;

NodeUse named_node(const Call& call) {
  const std::vector<NodeUse> nodes = call.backend.controller.nodes();
  std::vector<std::string_view> names;
  for (const NodeUse& use : nodes) {
    if (use.node.name == call.name) {
      return use;
    }
    names.emplace_back(use.node.name);
  }
  throw not_found(fmt::format("there is no node {}{}", spec::in_quotes(call.name),
                              spec::suggestion(call.name, names)));
}

spec::Json show_node(const Call& call, NodeUse use) {
  std::optional<AgentStatus> agent;
  if (monitor::ClusterWatch* cluster = call.backend.monitor.cluster) {
    agent = cluster->agents().status_of(use.node.name);
    std::ranges::move(cluster->notes_on(use.node.name), std::back_inserter(use.node.notes));
  }
  spec::Json json = spec::encode(use);
  json["agent"] = spec::encode(agent);
  return json;
}

std::string parse_reason(std::string_view text) {
  if (text.size() > kLongestReason || !spec::is_utf8(text)) {
    throw invalid(fmt::format("a reason is UTF-8 text of at most {} bytes", kLongestReason));
  }
  return std::string(text);
}

Drain read_drain(const spec::Value& body) {
  body.as_record({"at", "reason"});
  const Time now = os::wall_now();
  Drain drain{.at = now};
  if (const spec::Value* at = member_of(body, "at")) {
    drain.at = at->parse([&](std::string_view text) { return spec::parse_future_time(text, now); });
    // The client's clock may be a little behind.
    if (drain.at < now - std::chrono::minutes(1)) {
      throw at->error("that time has passed; to drain at once, leave it out");
    }
  }
  if (const spec::Value* reason = member_of(body, "reason")) {
    drain.reason = reason->parse(parse_reason);
  }
  return drain;
}

net::Response nodes_response(const Call& call, const spec::Json& body) {
  net::Response response = json_response(body);
  if (const std::optional<std::string> why = call.backend.executor.why_out_of_touch()) {
    warn(response, "this may be out of date: " + *why);
  }
  return response;
}

net::Response activity_response(const Call& call, const SharedActivity& shared,
                                const spec::Json& body) {
  net::Response response = nodes_response(call, body);
  if (shared.is_outdated) {
    response.headers.emplace_back("Corq-Outdated", "true");
  }
  return response;
}

const ActiveNode* node_in(const Activity& activity, const std::string& name) {
  const auto node = std::ranges::find(activity.nodes, name, &TopNode::name);
  return node == activity.nodes.end() ? nullptr : &*node;
}

GpuCondition parse_condition(std::string_view word) {
  if (const std::optional<GpuCondition> condition = from_word<GpuCondition>(word)) {
    return *condition;
  }
  const auto& words = kWords<GpuCondition>;
  throw invalid(fmt::format("there is no condition {}{}", spec::in_quotes(word),
                            spec::suggestion(word, {words.begin(), words.end()})));
}

MapFilter map_filter_from(const spec::Value& query) {
  MapFilter filter;
  if (const spec::Value* condition = member_of(query, "condition")) {
    filter.condition = condition->parse(parse_condition);
  }
  if (const spec::Value* team = member_of(query, "team")) {
    filter.team = team->parse(spec::parse_team_name);
  }
  if (const spec::Value* type = member_of(query, "type")) {
    filter.type = type->text;
  }
  if (const spec::Value* search = member_of(query, "search")) {
    filter.search = spec::folded(search->parse(spec::parse_search));
  }
  return filter;
}

}  // namespace

net::Response list_nodes(const Call& call) {
  spec::Json nodes = spec::Json::array();
  for (NodeUse& use : call.backend.controller.nodes()) {
    nodes.push_back(show_node(call, std::move(use)));
  }
  return nodes_response(call, nodes);
}

net::Response get_node(const Call& call) {
  spec::Json json = show_node(call, named_node(call));
  SharedActivity shared = share_activity(call.backend);
  if (node_in(*shared.activity, call.name) == nullptr) {
    // It has joined since that was gathered.
    shared = {std::make_shared<const Activity>(gather_activity(call.backend))};
  }
  const ActiveNode* node = node_in(*shared.activity, call.name);
  if (node == nullptr) {
    throw not_found(fmt::format("node {} has just left the cluster", spec::in_quotes(call.name)));
  }
  json["now"] = show_in_detail(map_node(*shared.activity, *node));
  return activity_response(call, shared, json);
}

net::Response get_cluster(const Call& call) {
  const spec::Value query = call.query();
  const MapFilter filter = map_filter_from(query);
  const std::int64_t offset = count_in(query, "offset", 0).value_or(0);
  const std::int64_t limit = count_in(query, "limit", 0, kLargestPage).value_or(kUsualPage);

  const SharedActivity shared = share_activity(call.backend);
  const Activity& activity = *shared.activity;
  std::vector<MappedNode> nodes = map_nodes(activity);
  const ClusterTotals totals = totals_of(nodes);
  narrow(nodes, filter);

  const std::int64_t first = std::min(offset, std::ssize(nodes));
  const std::int64_t end = std::min(first + limit, std::ssize(nodes));
  net::Response response = activity_response(
      call, shared,
      show_cluster(activity, totals, first, {nodes.begin() + first, nodes.begin() + end}));
  tell_total(response, nodes.size());
  return response;
}

net::Response drain_node(const Call& call) {
  const Drain drain = read_drain(call.body());
  const std::string name = named_node(call).node.name;
  call.backend.controller.change_roster(
      [&](Roster& roster, Time /*now*/) { roster.drains[name] = drain; });
  return json_response(show_node(call, named_node(call)));
}

net::Response resume_node(const Call& call) {
  const NodeUse before = named_node(call);
  call.backend.controller.change_roster(
      [&](Roster& roster, Time /*now*/) { roster.drains.erase(before.node.name); });
  net::Response response = json_response(show_node(call, named_node(call)));
  if (!before.drain) {
    warn(response, fmt::format("node {} was not drained", before.node.name));
  }
  return response;
}

}  // namespace corq::api
