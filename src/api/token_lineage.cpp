#include "api/token_lineage.h"

#include <algorithm>

#include "model/session.h"
#include "os/crypto.h"

namespace corq::api {
namespace {

constexpr std::size_t kIdBytes = 4;
constexpr char kAfterParent = '.';

const Token& unless_revoked(const std::string& id, const Roster& roster) {
  const auto entry = roster.tokens.find(id);
  if (entry == roster.tokens.end()) {
    throw forbidden("the token has been revoked");
  }
  return entry->second;
}

}  // namespace

bool descends_from(const std::string& id, const std::string& ancestor) {
  return id.starts_with(ancestor + kAfterParent);
}

std::ptrdiff_t count_ancestors(const Token& token) {
  return std::ranges::count(token.id, kAfterParent);
}

std::optional<Token> parent_for(const Identity& caller, const Roster& roster) {
  if (!caller.token) {
    return std::nullopt;
  }
  const Token& own = unless_revoked(caller.token->id, roster);
  if (!is_session(own)) {
    return own;
  }
  if (count_ancestors(own) == 0) {
    return std::nullopt;
  }
  return unless_revoked(own.id.substr(0, own.id.rfind(kAfterParent)), roster);
}

std::string new_token_id(const Roster& roster, const std::optional<Token>& parent) {
  while (true) {
    std::string id =
        (parent ? parent->id + kAfterParent : "") + os::to_hex(os::random_bytes(kIdBytes));
    if (!roster.tokens.contains(id)) {
      return id;
    }
  }
}

}  // namespace corq::api
