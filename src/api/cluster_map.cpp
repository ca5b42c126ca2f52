#include "api/cluster_map.h"

#include <algorithm>

#include "spec/folding.h"
#include "spec/natural_order.h"

namespace corq::api {
namespace {

using JobsByNode = std::map<std::string_view, std::vector<const ActiveJob*>>;

JobsByNode jobs_by_node(const Activity& activity) {
  JobsByNode jobs;
  for (const auto& [id, job] : activity.jobs) {
    for (const auto& [node, cards] : job.cards_by_node) {
      jobs[node].push_back(&job);
    }
  }
  return jobs;
}

Gpus share_on(const ActiveJob& job, const std::string& node, int index) {
  const auto cards = job.cards_by_node.find(node);
  if (cards == job.cards_by_node.end() || cards->second.empty()) {
    return whole_gpus(1);
  }
  Gpus share;
  for (const GpuShare& card : cards->second) {
    share += card.index == index ? card.share : Gpus{};
  }
  // A device plugin may have given it another card than the scheduler did.
  return share > Gpus{} ? share : cards->second.front().share;
}

std::vector<GpuCondition> conditions_of(const ActiveNode& node, Time now) {
  std::vector<GpuCondition> conditions;
  if (!node.fault.empty()) {
    conditions.push_back(GpuCondition::faulty);
  }
  if (node.drain && node.drain->at <= now) {
    conditions.push_back(GpuCondition::drained);
  }
  return conditions;
}

std::vector<GpuCondition> conditions_of(const MappedGpu& mapped,
                                        std::vector<GpuCondition> conditions) {
  const auto add_if = [&](bool holds, GpuCondition condition) {
    if (holds && std::ranges::count(conditions, condition) == 0) {
      conditions.push_back(condition);
    }
  };
  const auto idles = [](const GpuHolder& holder) { return holder.job->idle_for.has_value(); };
  const auto borrows = [](const GpuHolder& holder) { return holder.job->is_borrowing; };
  const TopGpu& gpu = *mapped.gpu;
  const bool is_held = !gpu.jobs.empty();
  const bool is_idle = !mapped.holders.empty() && std::ranges::all_of(mapped.holders, idles);

  add_if(is_held, GpuCondition::held);
  add_if(is_held && !is_idle && gpu.now[Gauge::gpu] > 0.0, GpuCondition::busy);
  add_if(is_idle, GpuCondition::idle);
  add_if(std::ranges::any_of(mapped.holders, borrows), GpuCondition::borrowed);
  add_if(gpu.state == GpuState::outside, GpuCondition::outside);
  add_if(gpu.state == GpuState::faulty, GpuCondition::faulty);
  add_if(conditions.empty(), GpuCondition::free);
  std::ranges::sort(conditions);
  return conditions;
}

MappedNode mapped_with(std::vector<const ActiveJob*> jobs, const Activity& activity,
                       const ActiveNode& node) {
  MappedNode mapped{&node, conditions_of(node, activity.at), {}, std::move(jobs)};
  for (const TopGpu& gpu : node.gpus) {
    MappedGpu& card = mapped.gpus.emplace_back(MappedGpu{.gpu = &gpu});
    for (const JobId id : gpu.jobs) {
      // The jobs were read a moment before the nodes, so one that has just started is missing.
      if (const auto job = activity.jobs.find(id); job != activity.jobs.end()) {
        card.holders.push_back({&job->second, share_on(job->second, node.name, gpu.index)});
      }
    }
    card.conditions = conditions_of(card, mapped.conditions);
  }
  return mapped;
}

void add_to(GpuTotals& totals, const MappedGpu& gpu) {
  ++totals.count;
  for (const GpuCondition condition : gpu.conditions) {
    ++totals.by_condition[condition];
  }
}

bool contains(std::string_view text, const std::string& search) {
  return search.empty() || spec::folded(text).find(search) != std::string::npos;
}

bool job_matches(const ActiveJob& job, const MapFilter& filter) {
  return (!filter.team || job.team == filter.team) &&
         (filter.search.empty() || contains(job.name, filter.search) ||
          contains(job.user, filter.search) || std::to_string(number_of(job.id)) == filter.search);
}

bool asks_for_jobs(const MapFilter& filter) {
  return filter.team || !filter.search.empty();
}

bool has_condition(const std::vector<GpuCondition>& conditions, const MapFilter& filter) {
  return !filter.condition || std::ranges::count(conditions, *filter.condition) > 0;
}

bool gpu_matches(const MappedGpu& gpu, const MapFilter& filter) {
  const auto matches = [&](const GpuHolder& holder) { return job_matches(*holder.job, filter); };
  return has_condition(gpu.conditions, filter) && (!filter.type || gpu.gpu->type == filter.type) &&
         (!asks_for_jobs(filter) || std::ranges::any_of(gpu.holders, matches));
}

/// Apart from its GPUs, which it may not have.
bool node_matches(const MappedNode& node, const MapFilter& filter) {
  const auto matches = [&](const ActiveJob* job) { return job_matches(*job, filter); };
  return has_condition(node.conditions, filter) && !filter.type &&
         (!asks_for_jobs(filter) || std::ranges::any_of(node.jobs, matches));
}

}  // namespace

MappedNode map_node(const Activity& activity, const ActiveNode& node) {
  return mapped_with(jobs_by_node(activity)[node.name], activity, node);
}

std::vector<MappedNode> map_nodes(const Activity& activity) {
  JobsByNode jobs = jobs_by_node(activity);
  std::vector<MappedNode> nodes;
  for (const ActiveNode& node : activity.nodes) {
    if (!node.is_gone) {
      nodes.push_back(mapped_with(std::move(jobs[node.name]), activity, node));
    }
  }
  std::ranges::sort(nodes, [](const MappedNode& left, const MappedNode& right) {
    return spec::is_naturally_before(left.node->name, right.node->name);
  });
  return nodes;
}

ClusterTotals totals_of(const std::vector<MappedNode>& nodes) {
  ClusterTotals totals{.nodes = std::ssize(nodes)};
  double load = 0;
  int measured = 0;
  for (const MappedNode& mapped : nodes) {
    totals.cpus += mapped.node->cpus;
    totals.cpus_reserved += mapped.node->cpus_reserved;
    totals.memory += mapped.node->memory_offered;
    totals.memory_reserved += mapped.node->memory_reserved;
    for (const GpuCondition condition : mapped.conditions) {
      ++totals.nodes_by_condition[condition];
    }
    for (const MappedGpu& card : mapped.gpus) {
      add_to(totals.gpus, card);
      add_to(totals.gpus_by_type[card.gpu->type], card);
      for (const GpuHolder& holder : card.holders) {
        totals.gpus_by_team[holder.job->team] += holder.share;
      }
      if (const std::optional<double>& percent = card.gpu->now[Gauge::gpu]) {
        load += *percent;
        ++measured;
      }
    }
  }
  if (measured > 0) {
    totals.gpu_percent = load / measured;
  }
  return totals;
}

void narrow(std::vector<MappedNode>& nodes, const MapFilter& filter) {
  std::vector<MappedNode> kept;
  for (MappedNode& mapped : nodes) {
    MapFilter rest = filter;
    if (contains(mapped.node->name, filter.search)) {
      rest.search.clear();
    }
    for (MappedGpu& gpu : mapped.gpus) {
      gpu.matches = gpu_matches(gpu, rest);
    }
    if (std::ranges::any_of(mapped.gpus, &MappedGpu::matches) || node_matches(mapped, rest)) {
      kept.push_back(std::move(mapped));
    }
  }
  nodes = std::move(kept);
}

}  // namespace corq::api
