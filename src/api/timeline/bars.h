#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "control/timetable.h"
#include "model/period.h"
#include "store/database.h"

namespace corq::api {

enum class BarKind { past, running, planned, reserved };

/// One replica's time on a node, or that of several which would be too small or too many to draw.
struct Bar {
  BarKind kind = BarKind::past;
  control::JobLabel job;  ///< Of several, it has only the team, and that if they all have it.
  std::optional<int> attempt;
  std::optional<std::vector<int>> gpus;  ///< Their indices; nothing if those are not known.
  Gpus share = whole_gpus(1);            ///< Of each of them.
  Time start;
  std::optional<Time> end;
  std::optional<EndBasis> end_basis;  ///< For those that run or are planned.
  std::optional<Outcome> outcome;
  bool is_uncertain = false;  ///< Its start rests on guesses.
  std::int64_t count = 1;
  std::int64_t failures = 0;  ///< As far as the runs' outcomes were read.
};

struct NodeBars {
  std::vector<std::vector<Bar>> by_node;  ///< In the order of the nodes, each by its start.
  bool is_partial = false;                ///< There were too many past runs to count them all.
};

NodeBars bars_on(const std::vector<std::string>& nodes, const Period& period, Time now,
                 const control::Timetable& timetable, store::Database& database);

}  // namespace corq::api

template <>
inline constexpr auto corq::kWords<corq::api::BarKind> =
    std::to_array<std::string_view>({"past", "running", "planned", "reserved"});
