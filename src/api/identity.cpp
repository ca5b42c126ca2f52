#include "api/identity.h"

#include <fmt/core.h>
#include <unistd.h>

#include "api/dashboard.h"
#include "api/sessions.h"
#include "model/session.h"
#include "model/superuser.h"
#include "os/account.h"
#include "os/crypto.h"
#include "os/machine.h"
#include "spec/instants.h"
#include "spec/text.h"

namespace corq::api {
namespace {

constexpr std::string_view kRoot = "root";

/// Only hashes are compared, so the time that this takes tells nothing of a secret.
const Token& token_in(const std::string& header, const Roster& roster) {
  constexpr std::string_view kScheme = "bearer ";
  if (!spec::lower_case(header).starts_with(kScheme)) {
    throw Unauthenticated("expected `Authorization: Bearer TOKEN`");
  }
  const std::string hash = os::sha256_hex(spec::trimmed(header.substr(kScheme.size())));
  for (const auto& [id, token] : roster.tokens) {
    if (token.hash == hash) {
      return token;
    }
  }
  throw Unauthenticated("the token is not known here, or has been revoked");
}

const Token& session_in(const net::Request& request, const Site& site, const Roster& roster) {
  site.require_own_page(request);
  const Token* session = find_session(request, roster);
  if (session == nullptr) {
    throw Unauthenticated("this browser's session has ended, or was revoked");
  }
  return *session;
}

void refuse_if_lapsed(const Token& token, const Roster& roster) {
  const char* kind = is_session(token) ? "session" : "token";
  if (!roster.tokens.contains(token.id)) {
    throw Unauthenticated(fmt::format("the {} has been revoked", kind));
  }
  if (token.expires_at && *token.expires_at <= os::wall_now()) {
    throw Unauthenticated(
        fmt::format("the {} expired at {}", kind, spec::format_time(*token.expires_at)));
  }
}

Identity with_rights(Identity caller, const ServerInfo& server, const Roster& roster) {
  if (caller.token) {
    refuse_if_lapsed(*caller.token, roster);
  }
  caller.is_superuser = is_superuser(server, caller.user);
  if (!caller.is_superuser && is_disabled(roster, caller.user)) {
    throw forbidden(fmt::format("the user {} is disabled; ask an admin", caller.user));
  }
  const auto record = roster.users.find(caller.user);
  caller.is_admin =
      caller.is_superuser || (record != roster.users.end() && record->second.is_admin);
  return caller;
}

std::string name_of(const os::Peer& peer, const ServerInfo& server) {
  if (peer.uid == geteuid()) {
    return server.user;
  }
  try {
    return peer.uid == 0 ? std::string(kRoot) : os::login_of(peer.uid);
  } catch (const std::system_error& error) {
    throw Error(Error::Kind::unavailable, error.what());
  } catch (const std::runtime_error& error) {
    throw forbidden(error.what());
  }
}

}  // namespace

Error forbidden(const std::string& message) {
  return {Error::Kind::forbidden, message};
}

void refuse_foreign_peer(const ServerInfo& server, const net::Request& request) {
  if (request.peer && geteuid() != 0 && request.peer->uid != geteuid() && request.peer->uid != 0) {
    throw forbidden(fmt::format("this is {}'s own server", server.user));
  }
}

Identity identify(const Backend& backend, const net::Request& request) {
  const std::shared_ptr<const Roster> roster = backend.controller.roster();
  // First, since a browser behind a proxy with a password of its own sends `Authorization` too.
  if (has_session_key(request)) {
    const Token& session = session_in(request, backend.dashboard.site, *roster);
    return with_rights({.user = session.user, .token = session}, backend.server, *roster);
  }
  if (const auto header = net::find_field(request.headers, "Authorization")) {
    const Token& token = token_in(*header, *roster);
    return with_rights({.user = token.user, .token = token}, backend.server, *roster);
  }
  if (!request.peer) {
    throw Unauthenticated(
        "a request over TCP needs a token; `corq token create` makes one, for CORQ_TOKEN");
  }
  return with_rights({.user = name_of(*request.peer, backend.server)}, backend.server, *roster);
}

Identity renew(const Backend& backend, const Identity& caller) {
  return with_rights(caller, backend.server, *backend.controller.roster());
}

bool is_superuser(const ServerInfo& server, const std::string& user) {
  return corq::is_superuser(user, server.user);
}

bool is_disabled(const Roster& roster, const std::string& user) {
  const auto record = roster.users.find(user);
  return record != roster.users.end() && record->second.is_disabled;
}

}  // namespace corq::api
