#pragma once

#include <string_view>

#include "model/roster.h"

namespace corq {

/// A browser's sign-in is a token whose hash begins like this, and so matches no bearer's secret.
inline constexpr std::string_view kSessionHashPrefix = "session:";

inline bool is_session(const Token& token) {
  return token.hash.starts_with(kSessionHashPrefix);
}

}  // namespace corq
