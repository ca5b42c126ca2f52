#pragma once

#include <optional>

#include "model/states.h"
#include "model/units.h"

namespace corq {

enum class EndBasis {
  unknown,
  limit,
  prediction,  ///< How long its like ran before.
  guess,       ///< It has neither a limit nor a precedent, but others' starts rest on its end.
  preemption,
  stopping,
};

template <>
inline constexpr auto kWords<EndBasis> = std::to_array<std::string_view>(
    {"unknown", "limit", "prediction", "guess", "preemption", "stopping"});

/// When a job that runs, or is planned to, should give up its seats.
struct ExpectedEnd {
  std::optional<Time> at;
  EndBasis basis = EndBasis::unknown;

  bool operator==(const ExpectedEnd&) const = default;
};

}  // namespace corq
