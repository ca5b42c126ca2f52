#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "model/attempt.h"
#include "model/period.h"
#include "store/database.h"

/// The ledger: the table `spans`, which has a row for each run of a replica that has started.
namespace corq::store {

struct Span {
  ReplicaKey key;
  std::string user;
  std::string team;
  std::string project;
  std::string node;
  std::string image;
  std::string gpu_type;  ///< Empty without GPUs, or if it is unknown.

  // What it held. Memory is 0 for a job that asked for none.
  Gpus gpus;
  Cpus cpus;
  Bytes memory;

  Time start;
  std::optional<Time> end;  ///< Missing while it runs, and never before the start.

  /// While it runs, as of the last checkpoint; monitor::Readings knows better.
  Consumption used;

  std::string name;  ///< The job's, with its secrets masked.

  bool operator==(const Span&) const = default;
};

/// Those of the jobs from `first` to `last`, in the order of their keys.
void for_each_span(Database& database, JobId first, JobId last,
                   const std::function<void(const Span&)>& visit);

/// Empty if there is no such row.
Consumption select_totals(Database& database, const ReplicaKey& key);

/// Adds the row, or else gives it its end and its name. Totals that it has are never lowered.
void write_span(Database& database, const Span& span);

/// Never lowers one, and does nothing unless the row is there, and of that node.
void raise_totals(Database& database, const ReplicaKey& key, const std::string& node,
                  const Consumption& used);

/// Stored blocks rest on this, so it never changes.
inline constexpr std::int64_t kJobsInABlock = 1024;

/// The whole days within which some jobs with neighbouring ids have run. The table `span_blocks`
/// has these, so that a report reads only the blocks of its period. It changes once a day or block,
/// where an index by time would cost each job a write.
struct SpanBlock {
  std::int64_t number = 0;
  Period days;

  static SpanBlock around(const Span& span);
  bool operator==(const SpanBlock&) const = default;
};

/// It must be done for each span that is written.
void widen_block(Database& database, const SpanBlock& block);

/// Whose spans somebody may see: their own, and those of some teams.
struct Viewer {
  std::string user;
  std::vector<std::string> teams;
};

/// Reading columns is most of a report's time, so it leaves out those that it does not show.
struct SpanParts {
  bool replica = true;  ///< The key beyond the job. A span that has no end always comes with it.
  bool name = true;
  bool user = true;
  bool team = true;
  bool project = true;
  bool setting = true;       ///< The node, the image and the type of GPU.
  bool work = true;          ///< CPU time, busy GPU time and energy.
  bool other_totals = true;  ///< The network, watched GPU time and the peak of GPU memory.
};

struct SpanFilter {
  Period period;
  std::optional<std::string> user;
  std::optional<std::string> team;
  std::optional<std::string> project;
  std::optional<Viewer> viewer;  ///< Nothing for an admin.
  JobId after{};
  SpanParts parts;
};

/// Hands over those that touch the period, in the order of their keys, until `take` says false.
void select_spans(Database& database, const SpanFilter& filter,
                  const std::function<bool(const Span&)>& take);

}  // namespace corq::store
