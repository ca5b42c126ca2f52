#include <fmt/core.h>

#include <algorithm>

#include "api/handlers.h"
#include "api/job_rules.h"
#include "api/token_lineage.h"
#include "model/session.h"
#include "os/crypto.h"
#include "os/log.h"
#include "os/logins.h"
#include "os/machine.h"
#include "spec/instants.h"
#include "spec/roster_changes.h"
#include "spec/roster_view.h"
#include "spec/text.h"

namespace corq::api {
namespace {

constexpr std::size_t kSecretBytes = 32;
constexpr std::size_t kLongestName = 64;
constexpr int kMostTokensPerUser = 100;
constexpr int kMostAncestors = 3;

std::string user_in(const spec::Value& map, const std::string& otherwise) {
  const spec::Value* user = member_of(map, "user");
  return user == nullptr ? otherwise : user->parse(spec::parse_login_name);
}

std::string parse_token_name(std::string_view text) {
  if (text.size() > kLongestName || !spec::is_utf8(text)) {
    throw invalid(fmt::format("a name is UTF-8 text of at most {} bytes", kLongestName));
  }
  return std::string(text);
}

void require_own(const Identity& caller, const std::string& user) {
  if (!caller.is_admin && user != caller.user) {
    throw forbidden(
        "only an admin may make, list or revoke another user's tokens; a token's own name goes "
        "after --name");
  }
}

/// Such a token would let an admin run anything as root.
void refuse_escalation(const Call& call, const std::string& user) {
  const std::optional<os::Account> login = os::find_login(user);
  if (!call.caller.is_superuser &&
      (is_superuser(call.backend.server, user) || (login && login->uid == 0))) {
    throw forbidden(fmt::format("only {} may make a token for {}", call.backend.server.user, user));
  }
}

std::optional<Time> expiry_for(const std::optional<Token>& parent, const spec::Value& body,
                               Time now) {
  const std::optional<Time> latest = parent ? parent->expires_at : std::nullopt;
  const spec::Value* given = member_of(body, "expires");
  if (given == nullptr) {
    return latest;
  }
  const std::optional<Duration> life = spec::read_duration(*given);
  if (life == Duration::zero()) {
    throw given->error("a token's life must be above zero");
  }
  if (latest && (!life || now + *life > *latest)) {
    throw forbidden("a token cannot outlive the one that makes it, which expires at " +
                    spec::format_time(*latest));
  }
  return life ? std::optional(now + *life) : std::nullopt;
}

void require_short_chain(const std::optional<Token>& parent) {
  if (parent && count_ancestors(*parent) >= kMostAncestors) {
    throw forbidden(fmt::format(
        "this token is the last of a chain of {}, and can make no more; use an earlier one",
        kMostAncestors + 1));
  }
}

void make_room(Roster& roster, const std::string& user, Time now) {
  std::erase_if(roster.tokens, [&](const auto& entry) {
    return entry.second.user == user && entry.second.expires_at.value_or(Time::max()) <= now;
  });
  if (std::ranges::count_if(roster.tokens, [&](const auto& entry) {
        return entry.second.user == user && !is_session(entry.second);
      }) >= kMostTokensPerUser) {
    throw conflict(fmt::format("{} has {} tokens; revoke some first", user, kMostTokensPerUser));
  }
}

}  // namespace

net::Response create_token(const Call& call) {
  const spec::Value body = call.body();
  body.as_record({"user", "name", "expires"});
  Token token{.user = user_in(body, call.caller.user), .created_at = os::wall_now()};
  require_own(call.caller, token.user);
  refuse_escalation(call, token.user);
  if (const spec::Value* name = member_of(body, "name")) {
    token.name = name->parse(parse_token_name);
  }
  const std::optional<Token> parent = parent_for(call.caller, *call.backend.controller.roster());
  token.expires_at = expiry_for(parent, body, token.created_at);
  const std::string secret = "corq_" + os::to_hex(os::random_bytes(kSecretBytes));
  token.hash = os::sha256_hex(secret);

  call.backend.controller.change_roster([&](Roster& roster, Time now) {
    make_room(roster, token.user, now);
    require_short_chain(parent);
    // It may have been revoked since.
    token.id = new_token_id(roster, parent_for(call.caller, roster));
    roster.tokens[token.id] = token;
  });
  os::log::info(fmt::format("{} made token {} for {}", call.caller.user, token.id, token.user));

  net::Response response = json_response(spec::encode(spec::TokenInfo{token, secret}), 201);
  response.headers.emplace_back("Cache-Control", "no-store");
  warn_if_no_account(response, token.user);
  return response;
}

net::Response list_tokens(const Call& call) {
  const std::string user = user_in(call.query(), call.caller.is_admin ? "" : call.caller.user);
  require_own(call.caller, user);
  const std::shared_ptr<const Roster> roster = call.backend.controller.roster();
  std::vector<spec::TokenInfo> tokens;
  for (const auto& [id, token] : roster->tokens) {
    if (user.empty() || token.user == user) {
      tokens.push_back({token});
    }
  }
  std::ranges::sort(tokens, {}, [](const auto& info) { return info.token.created_at; });
  return json_response(spec::encode(tokens));
}

net::Response revoke_token(const Call& call) {
  std::vector<spec::TokenInfo> revoked;
  call.backend.controller.change_roster([&](Roster& roster, Time /*now*/) {
    const auto named = roster.tokens.find(call.name);
    if (named == roster.tokens.end()) {
      // What was given is not repeated, since it may be a secret in place of an id.
      throw not_found("no token has that id; `corq token ls` shows the ids");
    }
    require_own(call.caller, named->second.user);
    for (const auto& [id, token] : roster.tokens) {
      if (id == call.name || descends_from(id, call.name)) {
        revoked.push_back({token});
      }
    }
    for (const spec::TokenInfo& info : revoked) {
      roster.tokens.erase(info.token.id);
    }
  });
  os::log::info(fmt::format("{} revoked token {}", call.caller.user, call.name));
  return json_response(spec::encode(revoked));
}

}  // namespace corq::api
