#pragma once

#include <string>
#include <string_view>

namespace corq {

/// A message says what is wrong and then, after a semicolon, what to do about it.
struct Complaint {
  std::string cause;
  std::string advice;  ///< Empty if the message gives none.
};

inline Complaint split_off_advice(std::string_view message) {
  constexpr std::string_view kSeparator = "; ";
  const std::size_t at = message.find(kSeparator);
  if (at == std::string_view::npos) {
    return {.cause = std::string(message)};
  }
  return {.cause = std::string(message.substr(0, at)),
          .advice = std::string(message.substr(at + kSeparator.size()))};
}

}  // namespace corq
