#include <unistd.h>

#include "api/auditor.h"
#include "api/dashboard.h"
#include "api/handlers.h"
#include "spec/roster_json.h"

namespace corq::api {
namespace {

constexpr std::string_view kOpenApi =
#include "openapi.json.inc"
    ;

}  // namespace

net::Response get_health(const Call& /*call*/) {
  return {200, {{"Content-Type", "text/plain"}}, "ok\n"};
}

net::Response get_openapi(const Call& /*call*/) {
  return {200, {{"Content-Type", "application/json"}}, std::string(kOpenApi)};
}

net::Response get_server(const Call& call) {
  const ServerInfo& server = call.backend.server;
  spec::ObjectWriter writer;
  writer("pid", getpid())("version", server.version)("address", "unix:" + server.socket);
  const std::optional<net::Url> on_demand = call.backend.dashboard.port->url();
  writer("listen", on_demand ? on_demand->text() : server.listen)("user", server.user);
  writer("home", server.home)("config", server.config_path)("started_at", server.started_at);
  const Policy& policy = call.backend.config.policy;
  writer("policy", policy.order)("half_life", policy.half_life)("patience", policy.patience);
  writer("reserve_after", policy.reserve_after)("user_limit", policy.user_limit);
  writer("gpus", call.backend.gpus());
  return json_response(writer.take());
}

net::Response stop_server(const Call& call) {
  audit_now(call);
  net::Response response = get_server(call);
  response.status = 202;
  response.after_sent = call.backend.stop_server;
  return response;
}

}  // namespace corq::api
