#pragma once

#include "model/states.h"

namespace corq {

enum class SortKey { id, name, user, team, state, priority, gpus, submitted, started, run_time };

template <>
inline constexpr auto kWords<SortKey> =
    std::to_array<std::string_view>({"id", "name", "user", "team", "state", "priority", "gpus",
                                     "submitted", "started", "run_time"});

/// The order of a table of jobs. Those that lack the value come last, in either direction.
struct JobOrder {
  SortKey key = SortKey::id;
  bool is_descending = false;
  bool newest_first = false;  ///< Among equals.
};

}  // namespace corq
