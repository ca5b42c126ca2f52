#include "client/client.h"

#include <fmt/format.h>

#include <algorithm>

#include "client/errors.h"
#include "client/job_query.h"
#include "client/portable.h"
#include "client/requests.h"
#include "spec/instants.h"
#include "spec/job_view.h"
#include "spec/node_json.h"
#include "spec/roster_json.h"
#include "spec/roster_view.h"

namespace corq::client {
namespace {

constexpr const char* kJobs = "/api/v1/jobs";
constexpr std::int64_t kMostIdsInARequest = 1000;

std::string job_path(JobId id, std::string_view action = "") {
  return fmt::format("/api/v1/jobs/{}{}", number_of(id), action);
}

std::string path_in(std::string_view collection, const std::string& name,
                    std::string_view action = "") {
  return fmt::format("/api/v1/{}/{}{}", collection, net::percent_encode(name), action);
}

template <typename Type>
Type read_as(const std::string& json) {
  return spec::decode_as<Type>(spec::parse_json(json));
}

std::string changes_body(const spec::Value& changes) {
  spec::Json body = spec::Json::object();
  for (const spec::Value& change : changes.items) {
    std::vector<std::string> texts(change.items.size());
    std::ranges::transform(change.items, texts.begin(), &spec::Value::text);
    body[change.key] =
        change.kind == spec::Value::Kind::list ? spec::encode(texts) : spec::encode(change.text);
  }
  return spec::dump_json(body);
}

net::Fields only_of(const std::string& user) {
  return user.empty() ? net::Fields() : net::Fields{{"user", user}};
}

std::string options_body(const std::vector<spec::Value>& options) {
  return spec::dump_json(portable_changes(options));
}

}  // namespace

JobInfo Client::job(JobId id) {
  return spec::read_job(spec::parse_json(get(session_, job_path(id))));
}

std::string Client::job_json(JobId id) {
  return indented(get(session_, job_path(id)));
}

Wait Client::why(JobId id) {
  return spec::read_why(spec::parse_json(get(session_, job_path(id, "/why"))));
}

std::string Client::why_json(JobId id) {
  return indented(get(session_, job_path(id, "/why")));
}

JobList Client::list(const Listing& listing) {
  return list_arranged(session_, listing, {});
}

void Client::for_each_job(const Listing& listing, const std::function<void(JobInfo)>& visit) {
  for_each_entry(session_, kJobs, query_for(listing, "oldest"), listing.limit,
                 [&](const spec::Json& job) { visit(spec::read_job(job)); });
}

JobInfo Client::watch(JobId id, const std::function<bool(const JobInfo&)>& is_enough) {
  JobInfo job;
  watch_events(session_, job_path(id, "/events"), [&](const spec::Json& event) {
    job = spec::read_job(event);
    return is_enough(job) || is_finished(job.state);
  });
  return job;
}

void Client::read_log(LogCursor& cursor, bool follow,
                      const std::function<void(std::string_view)>& write) {
  const auto request = [&] {
    net::Fields query{{"attempt", std::to_string(cursor.attempt)},
                      {"replica", std::to_string(cursor.replica)},
                      {"follow", follow ? "true" : "false"}};
    if (cursor.offset) {
      query.emplace_back("offset", std::to_string(*cursor.offset));
    } else if (cursor.tail) {
      query.emplace_back("tail", std::to_string(*cursor.tail));
    }
    return net::Request{"GET", job_path(cursor.job, "/logs"), query};
  };
  const auto on_head = [&](const net::Response& head) {
    cursor.offset = std::stoll(net::find_field(head.headers, "Corq-Offset").value());
    cursor.tail_is_cut = cursor.tail_is_cut || net::find_field(head.headers, "Corq-Tail-Cut");
  };
  const auto on_data = [&](std::string_view piece) {
    write(piece);
    *cursor.offset += std::ssize(piece);
    return true;
  };
  session_.stream({request, on_head, on_data}, follow ? Repeat::always : Repeat::briefly);
}

std::string Client::log_json(LogCursor& cursor) {
  std::string output;
  read_log(cursor, false, [&](std::string_view piece) { output += piece; });
  spec::ObjectWriter writer;
  writer("id", cursor.job)("attempt", cursor.attempt)("replica", cursor.replica)("output", output);
  return spec::dump_json(writer.take(), true);
}

std::vector<Cancellation> Client::cancel(const std::vector<JobId>& ids, bool force, Repeat repeat) {
  std::vector<Cancellation> results;
  for (auto next = ids.begin(); next != ids.end();) {
    const std::vector<JobId> page(next, next + std::min(ids.end() - next, kMostIdsInARequest));
    next += std::ssize(page);
    const net::Request request{
        .method = "POST",
        .path = "/api/v1/jobs/cancel",
        .body = spec::dump_json(spec::ObjectWriter()("ids", page)("force", force).take())};
    for (const spec::Json& entry : spec::parse_json(session_.call(request, repeat).body)) {
      Cancellation& result = results.emplace_back();
      const spec::ObjectReader reader(entry);
      reader("id", result.id)("state", result.state)("error", result.error);
    }
  }
  return results;
}

JobInfo Client::approve(JobId id) {
  return change("POST", id, "/approve", "");
}

JobInfo Client::pause(JobId id, bool restart) {
  return change("POST", id, "/pause",
                spec::dump_json(spec::ObjectWriter()("restart", restart).take()));
}

JobInfo Client::resume(JobId id) {
  return change("POST", id, "/resume", "");
}

JobInfo Client::requeue(JobId id) {
  return change("POST", id, "/requeue", "");
}

JobInfo Client::retry(JobId id, const std::vector<spec::Value>& options) {
  return change("POST", id, "/retry", options_body(options));
}

JobInfo Client::update(JobId id, const std::vector<spec::Value>& options) {
  return change("PATCH", id, "", options_body(options));
}

std::vector<NodeUse> Client::nodes() {
  return read_as<std::vector<NodeUse>>(get(session_, "/api/v1/nodes"));
}

std::string Client::nodes_json() {
  return indented(get(session_, "/api/v1/nodes"));
}

NodeUse Client::drain(const std::string& node, std::optional<Time> at, const std::string& reason) {
  const spec::Json body = spec::ObjectWriter()("at", at).or_null("reason", reason).take();
  return read_as<NodeUse>(
      send(session_, "POST", path_in("nodes", node, "/drain"), spec::dump_json(body)));
}

NodeUse Client::resume_node(const std::string& node) {
  return read_as<NodeUse>(send(session_, "POST", path_in("nodes", node, "/resume")));
}

std::vector<spec::TeamInfo> Client::teams() {
  return read_as<std::vector<spec::TeamInfo>>(get(session_, "/api/v1/teams"));
}

std::string Client::teams_json() {
  return indented(get(session_, "/api/v1/teams"));
}

spec::TeamInfo Client::set_team(const std::string& name, const spec::Value& changes) {
  return read_as<spec::TeamInfo>(
      send(session_, "PATCH", path_in("teams", name), changes_body(changes)));
}

void Client::remove_team(const std::string& name) {
  send(session_, "DELETE", path_in("teams", name));
}

std::vector<Workspace> Client::workspaces() {
  return read_as<std::vector<Workspace>>(get(session_, "/api/v1/workspaces"));
}

std::string Client::workspaces_json() {
  return indented(get(session_, "/api/v1/workspaces"));
}

Workspace Client::set_workspace(const std::string& name, const spec::Value& changes) {
  return read_as<Workspace>(
      send(session_, "PATCH", path_in("workspaces", name), changes_body(changes)));
}

void Client::remove_workspace(const std::string& name) {
  send(session_, "DELETE", path_in("workspaces", name));
}

spec::UserInfo Client::caller() {
  return read_as<spec::UserInfo>(get(session_, "/api/v1/me"));
}

std::vector<spec::UserInfo> Client::users() {
  return read_as<std::vector<spec::UserInfo>>(get(session_, "/api/v1/users"));
}

std::string Client::users_json() {
  return indented(get(session_, "/api/v1/users"));
}

spec::UserInfo Client::set_user(const std::string& name, const spec::Value& changes) {
  return read_as<spec::UserInfo>(
      send(session_, "PATCH", path_in("users", name), changes_body(changes)));
}

spec::TokenInfo Client::create_token(const std::string& user, const std::string& name,
                                     std::optional<Duration> life) {
  spec::ObjectWriter body;
  body.or_null("user", user).or_null("name", name)("expires", life);
  return read_as<spec::TokenInfo>(
      send(session_, "POST", "/api/v1/tokens", spec::dump_json(body.take())));
}

std::vector<spec::TokenInfo> Client::tokens(const std::string& user) {
  return read_as<std::vector<spec::TokenInfo>>(get(session_, "/api/v1/tokens", only_of(user)));
}

std::string Client::tokens_json(const std::string& user) {
  return indented(get(session_, "/api/v1/tokens", only_of(user)));
}

std::vector<spec::TokenInfo> Client::revoke_token(const std::string& id) {
  return read_as<std::vector<spec::TokenInfo>>(send(session_, "DELETE", path_in("tokens", id)));
}

ServerStatus Client::server() {
  const spec::Json json = spec::parse_json(get(session_, "/api/v1/server"));
  const spec::ObjectReader reader(json);
  ServerStatus status;
  reader("pid", status.pid)("version", status.version)("address", status.address);
  reader("listen", status.listen);
  reader("home", status.home)("config", status.config)("started_at", status.started_at);
  Policy& policy = status.policy;
  reader("policy", policy.order)("half_life", policy.half_life)("patience", policy.patience);
  reader("reserve_after", policy.reserve_after)("user_limit", policy.user_limit);
  return status;
}

std::string Client::server_json() {
  return indented(get(session_, "/api/v1/server"));
}

void Client::stop_server() {
  session_.call({"POST", "/api/v1/server/stop"}, Repeat::never);
  session_.wait_for_exit();
}

JobInfo Client::change(std::string method, JobId id, std::string_view action, std::string body) {
  return spec::read_job(
      spec::parse_json(send(session_, std::move(method), job_path(id, action), std::move(body))));
}

}  // namespace corq::client
