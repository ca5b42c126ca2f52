#pragma once

#include <span>

#include "api/cluster_map.h"
#include "spec/json.h"

namespace corq::api {

/// `page` holds the nodes from `offset` on.
spec::Json show_cluster(const Activity& activity, const ClusterTotals& totals, std::int64_t offset,
                        std::span<const MappedNode> page);

/// As on the map, with the figures and the jobs that a page of nodes has no room for.
spec::Json show_in_detail(const MappedNode& mapped);

}  // namespace corq::api
