#include "spec/option_values.h"

#include <fmt/core.h>

#include <climits>

#include "spec/quantities.h"
#include "spec/text.h"

namespace corq::spec {
namespace {

/// Linux refuses a longer argument or variable.
constexpr std::size_t kLongestArgument = 128 * 1024 - 1;

}  // namespace

bool says_none(const Value& value) {
  return lower_case(trimmed(value.as_text())) == "none";
}

std::int64_t integer_of(const Value& value, std::int64_t least, std::int64_t most) {
  return value.parse([&](std::string_view text) { return parse_integer(text, least, most); });
}

std::string argument_of(const Value& value) {
  std::string bytes = value.as_bytes();
  if (bytes.size() > kLongestArgument) {
    throw value.error(fmt::format("longer than Linux's limit of {} bytes", kLongestArgument));
  }
  return bytes;
}

std::string path_of(const Value& value) {
  std::string path = value.as_bytes();
  if (path.empty()) {
    throw value.error("the path is empty");
  }
  if (path.size() >= PATH_MAX) {
    throw value.error(fmt::format("longer than Linux's limit of {} bytes", PATH_MAX - 1));
  }
  return path;
}

}  // namespace corq::spec
