#include <fmt/core.h>

#include <algorithm>

#include "api/auditor.h"
#include "api/dashboard.h"
#include "api/handlers.h"
#include "api/sessions.h"
#include "api/token_lineage.h"
#include "model/session.h"
#include "os/machine.h"
#include "spec/json.h"

namespace corq::api {
namespace {

constexpr Duration kSessionLife = std::chrono::days(14);
constexpr std::size_t kMostSessionsPerUser = 20;
constexpr std::size_t kLargestSignIn = 1024;
constexpr int kLargestPort = 65535;

/// Root's server must not bind just any port for anybody, and moving it cuts off all open pages.
void require_right_to_choose_port(const Call& call) {
  if (!call.caller.is_superuser || !call.request.peer) {
    throw forbidden(fmt::format("only {} may choose the port, and only through the socket",
                                call.backend.server.user));
  }
}

net::Url url_for(const Call& call, std::optional<int> port) {
  const Dashboard& dashboard = call.backend.dashboard;
  std::optional<net::Url> url = dashboard.site.url_for(call.request);
  if (!url) {
    url = dashboard.port->url();
  }
  if (url && port.value_or(url->port) == url->port) {
    return *url;
  }
  if (url && call.backend.server.listen) {
    throw conflict(
        fmt::format("the dashboard is at {}, and only the config can move it", url->text()));
  }
  if (port) {
    require_right_to_choose_port(call);
  }
  return dashboard.port->open(port);
}

/// Without a port that goes without saying.
std::string origin_of(const net::Url& url) {
  const std::string text = url.text();
  return text.ends_with(url.is_secure ? ":443" : ":80") ? text.substr(0, text.rfind(':')) : text;
}

/// The oldest sessions make way, so that signing in always works.
void make_room(Roster& roster, const std::string& user, Time now) {
  std::vector<Token> sessions;
  for (const auto& [id, token] : roster.tokens) {
    if (is_session(token) && token.user == user) {
      sessions.push_back(token);
    }
  }
  std::ranges::sort(sessions, std::greater(), &Token::created_at);
  std::size_t kept = 0;
  for (const Token& session : sessions) {
    if (session.expires_at <= now || ++kept >= kMostSessionsPerUser) {
      roster.tokens.erase(session.id);
    }
  }
}

Identity redeem_code(const Call& call) {
  // Anybody may send this, so it must cost next to nothing.
  if (call.request.body.size() > kLargestSignIn) {
    throw invalid("give the `code` of a sign-in link, and nothing else");
  }
  const spec::Value body = call.body();
  body.as_record({"code"});
  const spec::Value* code = member_of(body, "code");
  if (code == nullptr) {
    throw invalid("give the `code` of a sign-in link");
  }
  const std::optional<Identity> asker =
      call.backend.dashboard.links.redeem(code->as_bytes(), os::wall_now());
  if (!asker) {
    throw Unauthenticated(
        "this link has been used already, or is too old; `corq dashboard` prints a new one");
  }
  return renew(call.backend, *asker);
}

void set_cookie(net::Response& response, const Call& call, const std::string& secret,
                Duration life) {
  const bool is_secure = call.backend.dashboard.site.is_secure(call.request);
  response.headers.emplace_back("Set-Cookie",
                                session_cookie(call.request, secret, life, is_secure));
}

}  // namespace

net::Response create_sign_in_link(const Call& call) {
  const spec::Value body = call.body();
  body.as_record({"port"});
  const net::Url url = url_for(call, std::optional<int>(count_in(body, "port", 1, kLargestPort)));
  const Time now = os::wall_now();
  const std::string code = call.backend.dashboard.links.issue(call.caller, now);

  spec::ObjectWriter writer;
  writer("url", fmt::format("{}/ui/#sign-in={}", origin_of(url), code))("user", call.caller.user);
  return json_response(writer("expires_at", now + SignInLinks::kLife).take(), 201);
}

net::Response sign_in(const Call& call) {
  call.backend.dashboard.site.require_own_page(call.request);
  const Call signed_in{call.backend, call.request, redeem_code(call)};
  const SessionSecrets secrets = SessionSecrets::random();
  Token session{.user = signed_in.caller.user, .name = "dashboard", .hash = secrets.hash()};

  // This browser is about to lose the secrets of its last session.
  const std::shared_ptr<const Roster> before = call.backend.controller.roster();
  const Token* replaced = find_session(call.request, *before);

  const std::unique_ptr<control::Witness> auditor = audit_as("sign in", signed_in);
  call.backend.controller.change_roster([&](Roster& roster, Time now) {
    const std::optional<Token> parent = parent_for(signed_in.caller, roster);
    const Time latest = parent ? parent->expires_at.value_or(Time::max()) : Time::max();
    if (replaced != nullptr) {
      roster.tokens.erase(replaced->id);
    }
    make_room(roster, session.user, now);
    session.id = new_token_id(roster, parent);
    session.created_at = now;
    session.expires_at = std::min<Time>(now + kSessionLife, latest);
    roster.tokens[session.id] = session;
  });

  spec::ObjectWriter writer;
  writer("key", secrets.key)("user", session.user)("expires_at", session.expires_at);
  net::Response response = json_response(writer.take(), 201);
  set_cookie(response, call, secrets.cookie, kSessionLife);
  return response;
}

net::Response sign_out(const Call& call) {
  const std::optional<Token>& session = call.caller.token;
  if (!session || !is_session(*session)) {
    throw invalid("only a browser signs out; `corq token revoke` ends a token");
  }
  call.backend.controller.change_roster(
      [&](Roster& roster, Time /*now*/) { roster.tokens.erase(session->id); });
  net::Response response = json_response(spec::Json::object());
  set_cookie(response, call, "", Duration::zero());
  return response;
}

}  // namespace corq::api
