#include "api/cluster_json.h"

#include <algorithm>
#include <cmath>

#include "spec/roster_json.h"
#include "spec/stats_json.h"

namespace corq::api {
namespace {

using spec::Json;
using spec::ObjectWriter;

constexpr std::size_t kMostJobsOfANode = 200;

Json rounded(const std::optional<double>& level) {
  return level ? Json(std::llround(*level)) : Json();
}

Json show_holder(const GpuHolder& holder) {
  const ActiveJob& job = *holder.job;
  ObjectWriter writer;
  writer("job", job.id)("name", job.name)("user", job.user).or_null("team", job.team);
  writer("share", holder.share)("borrowed", job.is_borrowing)("idle_seconds", job.idle_for);
  return writer("since", job.since).take();
}

Json show_gpu(const MappedGpu& mapped) {
  const TopGpu& gpu = *mapped.gpu;
  Json holders = Json::array();
  for (const GpuHolder& holder : mapped.holders) {
    holders.push_back(show_holder(holder));
  }
  ObjectWriter writer;
  writer("index", gpu.index)("type", gpu.type)("conditions", mapped.conditions);
  writer.or_null("note", gpu.note)("matches", mapped.matches);
  writer.raw("utilization_percent", rounded(gpu.now[Gauge::gpu]));
  writer.raw("memory_bytes", rounded(gpu.now[Gauge::gpu_memory]));
  writer("memory_total_bytes", gpu.memory_total);
  return writer.raw("holders", std::move(holders)).take();
}

Json show_node(const MappedNode& mapped) {
  const ActiveNode& node = *mapped.node;
  Json gpus = Json::array();
  for (const MappedGpu& gpu : mapped.gpus) {
    gpus.push_back(show_gpu(gpu));
  }
  ObjectWriter writer;
  writer("name", node.name)("state", node.state)("drain", node.drain).or_null("fault", node.fault);
  writer("cpus", node.cpus)("cpus_reserved", node.cpus_reserved);
  writer.raw("cpu_percent", rounded(node.now[Gauge::cpu]));
  writer("memory_total_bytes", node.memory_offered)("memory_reserved_bytes", node.memory_reserved);
  writer.raw("memory_bytes", rounded(node.now[Gauge::memory]));
  return writer("job_count", mapped.jobs.size()).raw("gpus", std::move(gpus)).take();
}

std::int64_t count_of(const std::map<GpuCondition, std::int64_t>& counts, GpuCondition condition) {
  const auto found = counts.find(condition);
  return found == counts.end() ? 0 : found->second;
}

Json show_gpu_totals(const GpuTotals& totals) {
  std::map<std::string, std::int64_t> counts{{"total", totals.count}};
  for (const std::string_view word : kWords<GpuCondition>) {
    counts.emplace(word, count_of(totals.by_condition, from_word<GpuCondition>(word).value()));
  }
  return spec::encode_map(counts);
}

Json show_totals(const ClusterTotals& totals, const Tally& counts) {
  std::map<std::string, std::int64_t> jobs;
  for (const JobState state : kUnfinishedStates) {
    jobs.emplace(word_for(state), counts[state]);
  }
  Json types = Json::object();
  for (const auto& [type, gpus] : totals.gpus_by_type) {
    types[type] = show_gpu_totals(gpus);
  }
  ObjectWriter writer;
  writer("nodes", totals.nodes);
  writer("nodes_down", count_of(totals.nodes_by_condition, GpuCondition::faulty));
  writer("nodes_drained", count_of(totals.nodes_by_condition, GpuCondition::drained));
  writer.raw("gpus", show_gpu_totals(totals.gpus)).raw("gpus_by_type", std::move(types));
  writer.raw("gpus_by_team", spec::encode_map(totals.gpus_by_team));
  writer.raw("gpu_percent", rounded(totals.gpu_percent));
  writer("cpus", totals.cpus)("cpus_reserved", totals.cpus_reserved);
  writer("memory_total_bytes", totals.memory)("memory_reserved_bytes", totals.memory_reserved);
  return writer.raw("jobs", spec::encode_map(jobs)).take();
}

}  // namespace

Json show_cluster(const Activity& activity, const ClusterTotals& totals, std::int64_t offset,
                  std::span<const MappedNode> page) {
  Json nodes = Json::array();
  for (const MappedNode& node : page) {
    nodes.push_back(show_node(node));
  }
  ObjectWriter writer;
  writer("at", activity.at).raw("totals", show_totals(totals, activity.counts));
  return writer("offset", offset).raw("nodes", std::move(nodes)).take();
}

Json show_in_detail(const MappedNode& mapped) {
  Json json = show_node(mapped);
  for (std::size_t i = 0; i < mapped.gpus.size(); ++i) {
    const Levels& now = mapped.gpus[i].gpu->now;
    json["gpus"][i]["temperature_celsius"] = rounded(now[Gauge::gpu_temperature]);
    json["gpus"][i]["power_watts"] = rounded(now[Gauge::gpu_power]);
  }
  std::vector<TopJob> jobs;
  for (std::size_t i = 0; i < std::min(mapped.jobs.size(), kMostJobsOfANode); ++i) {
    jobs.push_back(*mapped.jobs[i]);
  }
  json["jobs"] = spec::encode(jobs);
  return json;
}

}  // namespace corq::api
