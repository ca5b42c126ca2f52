#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "api/log_file.h"

namespace corq::api {

/// What one bounded stretch of searching has found. With neither, the rest of the log has no match.
struct Finding {
  std::optional<std::int64_t> match;
  std::optional<std::int64_t> next;  ///< Where to go on.
};

/// The first match that begins at `from` or later, in any letter case. The text is not empty.
Finding find_first(const LogFile& log, const std::string& text, std::int64_t from);

/// Likewise, the last one that begins before `before`.
Finding find_last(const LogFile& log, const std::string& text, std::int64_t before);

}  // namespace corq::api
