#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "model/error.h"

namespace corq {

/// A refusal that one option of a submission is to blame for.
class FieldError : public Error {
 public:
  /// `field` is an option's key, or "param.NAME".
  FieldError(std::string field, const Error& cause) : Error(cause), field_(std::move(field)) {}

  const std::string& field() const { return field_; }

 private:
  std::string field_;
};

inline FieldError invalid(std::string field, const std::string& message) {
  return {std::move(field), invalid(message)};
}

/// Runs `action`, and blames `field` for an error that blames no other.
template <typename Action>
auto blaming(std::string_view field, Action action) {
  try {
    return action();
  } catch (const FieldError&) {
    throw;
  } catch (const Error& cause) {
    throw FieldError(std::string(field), cause);
  }
}

}  // namespace corq
