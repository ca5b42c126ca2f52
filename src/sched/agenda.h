#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/expected_end.h"
#include "model/job.h"

namespace corq::sched {

class Books;
struct Forecast;

/// What the scheduler expects to happen if no other job comes.
struct Agenda {
  struct Running {
    JobId job{};
    Time since;
    ExpectedEnd end;
  };

  struct Planned {
    JobId job{};
    Estimate start;
    ExpectedEnd end;
    std::vector<Placement> placements;
  };

  enum class Within { nodes, quota, user_limit };

  /// Room that later jobs may have only if they are gone by `from`.
  struct Reserved {
    JobId job{};
    Within within = Within::nodes;
    std::optional<Time> from;  ///< Nothing if the room is kept as it comes free.
    std::optional<Time> until;
    std::vector<Placement> placements;  ///< Only a reservation of nodes has any.
  };

  /// The waiting jobs that are not planned.
  struct Unplanned {
    std::int64_t far_back = 0;       ///< The forecast stopped before it came to them.
    std::int64_t blocked = 0;        ///< No end of another job would let them start.
    std::int64_t unpredictable = 0;  ///< Their guessed place is planned for another job.
    std::int64_t too_large = 0;      ///< The nodes could not fit them even when idle.
  };

  std::vector<Running> running;
  std::vector<Planned> planned;    ///< The earliest first.
  std::vector<Reserved> reserved;  ///< One for each job that has any: the widest.
  Unplanned unplanned;
};

/// It leaves out the jobs that are outside the books.
Agenda agenda_of(const Books& books, const Forecast& forecast);

}  // namespace corq::sched

template <>
inline constexpr auto corq::kWords<corq::sched::Agenda::Within> =
    std::to_array<std::string_view>({"nodes", "quota", "user_limit"});
