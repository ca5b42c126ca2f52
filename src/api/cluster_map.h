#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "api/top.h"

namespace corq {

/// A GPU may be in several at once, such as held, idle and borrowed.
enum class GpuCondition {
  free,
  held,
  busy,
  idle,  ///< Held, and the idle clock runs for all of its jobs.
  borrowed,
  outside,
  faulty,  ///< Also each GPU of a node that is down.
  drained,
};

template <>
inline constexpr auto kWords<GpuCondition> = std::to_array<std::string_view>(
    {"free", "held", "busy", "idle", "borrowed", "outside", "faulty", "drained"});

}  // namespace corq

/// Who holds each GPU, and in what condition it is. These values point into an `Activity`.
namespace corq::api {

struct GpuHolder {
  const ActiveJob* job = nullptr;
  Gpus share;
};

struct MappedGpu {
  const TopGpu* gpu = nullptr;
  std::vector<GpuHolder> holders;
  std::vector<GpuCondition> conditions;
  bool matches = true;
};

struct MappedNode {
  const ActiveNode* node = nullptr;
  std::vector<GpuCondition> conditions;  ///< Those that all of its GPUs have from it.
  std::vector<MappedGpu> gpus;
  std::vector<const ActiveJob*> jobs;
};

struct GpuTotals {
  std::int64_t count = 0;
  std::map<GpuCondition, std::int64_t> by_condition;
};

struct ClusterTotals {
  std::int64_t nodes = 0;
  std::map<GpuCondition, std::int64_t> nodes_by_condition;
  GpuTotals gpus;
  std::map<std::string, GpuTotals> gpus_by_type;
  std::map<std::string, Gpus> gpus_by_team;
  Cpus cpus;
  Cpus cpus_reserved;
  Bytes memory;
  Bytes memory_reserved;
  std::optional<double> gpu_percent;  ///< The mean of those that were measured.
};

struct MapFilter {
  std::optional<GpuCondition> condition;
  std::optional<std::string> team;
  std::optional<std::string> type;
  std::string search;  ///< Folded: a part of a node's, job's or user's name, or a job's id.
};

MappedNode map_node(const Activity& activity, const ActiveNode& node);

/// Those that are in the cluster, in the natural order of their names.
std::vector<MappedNode> map_nodes(const Activity& activity);

ClusterTotals totals_of(const std::vector<MappedNode>& nodes);

/// Marks the GPUs that match, and keeps the nodes that have one or that match themselves.
void narrow(std::vector<MappedNode>& nodes, const MapFilter& filter);

}  // namespace corq::api
