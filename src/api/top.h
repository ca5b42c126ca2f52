#pragma once

#include <cstddef>
#include <map>

#include "api/backend.h"
#include "model/top.h"

namespace corq::api {

struct ActiveJob : TopJob {
  bool is_borrowing = false;
  std::map<std::string, std::vector<GpuShare>>
      cards_by_node;  ///< Also the nodes where it has none.
};

struct ActiveNode : TopNode {
  Bytes memory_offered;  ///< To jobs. The total is the machine's, once that has been sampled.
  std::optional<Drain> drain;
  std::string fault;
  bool is_gone = false;
};

/// What runs where, with the latest samples.
struct Activity {
  Time at;
  Tally counts;  ///< Of the unfinished jobs.
  std::map<JobId, ActiveJob> jobs;
  std::vector<ActiveNode> nodes;
};

Activity gather_activity(const Backend& backend);

/// With at most `limit` active jobs, and as many that wait.
Top gather_top(const Backend& backend, std::size_t limit);

}  // namespace corq::api
