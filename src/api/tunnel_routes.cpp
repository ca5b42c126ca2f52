#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <atomic>

#include "api/handlers.h"
#include "model/replica_key.h"
#include "net/websocket_codec.h"
#include "spec/job_endpoints.h"
#include "spec/json.h"
#include "spec/text.h"

namespace corq::api {
namespace {

constexpr int kLargestTerminal = 65535;

/// Comes first, so that nothing is started for a request that cannot become a tunnel.
void require_websocket(const net::Request& request) {
  // Any page may open a WebSocket to any server, and only this header tells which page it was.
  if (const auto origin = net::find_field(request.headers, "Origin")) {
    const std::string host = net::find_field(request.headers, "Host").value_or("");
    const std::string page = spec::lower_case(*origin);
    if (page != spec::lower_case("http://" + host) && page != spec::lower_case("https://" + host)) {
      throw forbidden(fmt::format("a page from {} may not do this", spec::in_quotes(*origin)));
    }
  }
  if (const auto flaw = net::why_no_websocket(request.headers)) {
    throw invalid(*flaw);
  }
}

void require_active(const Job& job) {
  if (!is_active(job.state)) {
    throw conflict(fmt::format("job {} is not running; its state is {}", number_of(job.id),
                               word_for(job.state)));
  }
}

bool is_running(const Replica& replica) {
  return replica.status.state == ReplicaState::running && !replica.status.ending;
}

const Replica& running_replica(const Job& job, std::int64_t rank) {
  require_active(job);
  const std::vector<Replica>& replicas = job.attempts.back().replicas;
  const auto replica = std::ranges::find(replicas, rank, &Replica::rank);
  if (replica == replicas.end()) {
    throw not_found(fmt::format("job {} has no replica {}; its last is {}", number_of(job.id), rank,
                                replicas.back().rank));
  }
  if (!is_running(*replica)) {
    throw conflict(fmt::format("replica {} of job {} is not running", rank, number_of(job.id)));
  }
  return *replica;
}

/// Any of a service's replicas will do, even one that is not healthy.
int usual_rank(const Job& job) {
  if (job.spec.is_service && is_active(job.state)) {
    const std::vector<Replica>& replicas = job.attempts.back().replicas;
    if (const auto first = std::ranges::find_if(replicas, is_running); first != replicas.end()) {
      return first->rank;
    }
  }
  return lead_rank(job.spec);
}

/// A service's healthy replicas take turns.
const Replica& next_to_serve(const Job& job, const std::string& endpoint) {
  // A fixed number of counters needs no clearing up, and few services ever share one.
  static std::array<std::atomic<std::size_t>, 1021> turns{};
  std::atomic<std::size_t>& turn =
      turns.at(static_cast<std::size_t>(number_of(job.id)) % turns.size());
  require_active(job);
  const std::vector<const Replica*> serving = spec::serving_replicas(job);
  if (serving.empty()) {
    throw conflict(
        fmt::format("the endpoint {} of job {} is pending", endpoint, number_of(job.id)));
  }
  return *serving[serving.size() == 1 ? 0 : turn++ % serving.size()];
}

const spec::Value& required(const spec::Value& query, std::string_view name) {
  const spec::Value* value = member_of(query, name);
  if (value == nullptr) {
    throw invalid(fmt::format("the query lacks `{}`", name));
  }
  return *value;
}

std::string parse_terminal_type(std::string_view text) {
  constexpr std::size_t kLongest = 64;
  const auto is_plain = [](char character) { return character > ' ' && character < '\x7f'; };
  if (text.size() > kLongest || !std::ranges::all_of(text, is_plain)) {
    throw invalid(spec::in_quotes(text) + " is not a terminal's name, such as xterm");
  }
  return std::string(text);
}

exec::Visit visit_from(const spec::Value& query) {
  exec::Visit visit{.has_terminal = flag_in(query, "terminal"), .terminal_type = "xterm"};
  const auto size = [&](std::string_view name, int usual) {
    return static_cast<int>(count_in(query, name, 1, kLargestTerminal).value_or(usual));
  };
  visit.columns = size("columns", visit.columns);
  visit.rows = size("rows", visit.rows);
  if (const spec::Value* type = member_of(query, "term")) {
    visit.terminal_type = type->parse(parse_terminal_type);
  }
  return visit;
}

net::Response tunnel_to(os::Fd socket) {
  return {.tunnel = net::Tunnel{std::move(socket)}};
}

}  // namespace

net::Response exec_in_job(const Call& call) {
  require_websocket(call.request);
  const spec::Value query = call.query();
  exec::Visit visit = visit_from(query);
  visit.command = required(query, "command").parse([](std::string_view json) {
    return spec::parse_command(spec::read_json(json, ""));
  });
  const Job job = call.backend.reader.get(call.job);
  const Replica& replica =
      running_replica(job, count_in(query, "replica", 0).value_or(usual_rank(job)));
  return tunnel_to(call.backend.executor.visit(key_of(job, replica), visit));
}

net::Response attach_to_job(const Call& call) {
  require_websocket(call.request);
  const spec::Value query = call.query();
  exec::Visit visit = visit_from(query);
  visit.has_terminal = true;
  const Job job = call.backend.reader.get(call.job);
  if (!job.spec.has_terminal) {
    throw invalid(fmt::format("job {0} has no terminal; `corq exec -it {0} -- bash` opens one",
                              number_of(job.id)));
  }
  const Replica& replica = running_replica(job, lead_rank(job.spec));
  const ReplicaKey key = key_of(job, replica);
  if (count_in(query, "attempt", 1).value_or(key.attempt) != key.attempt) {
    throw conflict(fmt::format("job {} is at attempt {}", number_of(job.id), key.attempt));
  }
  return tunnel_to(call.backend.executor.visit(key, visit));
}

net::Response forward_to_job(const Call& call) {
  require_websocket(call.request);
  const spec::Value query = call.query();
  const std::string name = required(query, "endpoint").text;
  const Job job = call.backend.reader.get(call.job);
  if (std::ranges::count(job.spec.ports, name, &Port::name) == 0) {
    throw not_found(
        fmt::format("job {} has no endpoint {}", number_of(job.id), spec::in_quotes(name)));
  }
  const auto rank = count_in(query, "replica", 0);
  const Replica& replica = rank ? running_replica(job, *rank) : next_to_serve(job, name);
  const auto port = std::ranges::find(replica.status.ports, name, &Port::name);
  if (port == replica.status.ports.end()) {
    throw conflict(fmt::format("replica {} of job {} has no port for {}", replica.rank,
                               number_of(job.id), name));
  }
  return tunnel_to(call.backend.executor.connect_to(key_of(job, replica), *port));
}

net::Response get_secret(const Call& call) {
  const Job job = call.backend.reader.get(call.job);
  net::Response response =
      json_response(spec::ObjectWriter().or_null("secret", job.spec.secret).take());
  response.headers.emplace_back("Cache-Control", "no-store");
  return response;
}

}  // namespace corq::api
