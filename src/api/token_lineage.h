#pragma once

#include <optional>
#include <string>

#include "api/identity.h"

/// A token that is made with another has that one's id and a dot at the start of its own.
namespace corq::api {

bool descends_from(const std::string& id, const std::string& ancestor);
std::ptrdiff_t count_ancestors(const Token& token);

/// The token with which all that the caller makes must end, if any. A browser stands for whoever
/// asked for its link, so that signing out takes nothing else along. Throws if it is revoked.
std::optional<Token> parent_for(const Identity& caller, const Roster& roster);

std::string new_token_id(const Roster& roster, const std::optional<Token>& parent);

}  // namespace corq::api
