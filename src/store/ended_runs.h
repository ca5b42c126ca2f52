#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "model/attempt.h"
#include "model/period.h"
#include "store/database.h"

/// The ledger's ended runs, by node and time.
namespace corq::store {

/// As little as tells where and when, since there may be very many.
struct EndedRun {
  ReplicaKey key;
  std::size_t node = 0;  ///< Its place among the nodes that were asked for.
  bool has_gpus = false;
  Period period;
};

struct RunDetails {
  std::string name;
  std::string user;
  std::string team;
  std::optional<Outcome> outcome;  ///< Nothing while its attempt goes on.

  /// Empty for a service's replica that has since given up its seat, too.
  std::vector<GpuShare> gpus;
};

/// Those on the nodes that touch the period. If there are over `most`, the newest jobs' are given.
std::vector<EndedRun> select_ended_runs(Database& database, const std::vector<std::string>& nodes,
                                        const Period& period, std::size_t most);

/// One for each of `runs`.
std::vector<RunDetails> select_details(Database& database, const std::vector<EndedRun>& runs);

/// When the newest jobs ran, on any node.
std::vector<Period> select_latest_periods(Database& database, int count);

}  // namespace corq::store
