#include "api/top.h"

#include <algorithm>

#include "model/efficiency.h"
#include "monitor/idle_clock.h"
#include "monitor/parts.h"
#include "monitor/sampler.h"
#include "os/machine.h"
#include "spec/masking.h"
#include "spec/text.h"

namespace corq::api {
namespace {

using monitor::ReplicaReading;

/// Each is explained on the loop's thread.
constexpr std::size_t kMostWaitingJobs = 100;

constexpr std::size_t kPageSize = 1000;
constexpr std::size_t kLongestName = 200;

/// Samples from before this no longer tell how things stand.
Time stale_before(const Backend& backend, Time now) {
  return now - std::max<Duration>(5 * backend.config.monitor.period, std::chrono::seconds(30));
}

std::string short_name(const JobSpec& spec) {
  std::string name = spec.name.empty() ? spec::shell_words(spec.command) : spec.name;
  if (name.size() > kLongestName) {
    // The bytes that continue a character in UTF-8 begin with the bits 10.
    std::size_t end = kLongestName;
    while (end > 0 && (static_cast<unsigned char>(name[end]) & 0xc0U) == 0x80U) {
      --end;
    }
    name.resize(end);
    name += "...";
  }
  return name;
}

TopJob in_brief(Job stored) {
  const Job job = spec::masked(std::move(stored));
  TopJob brief{.id = job.id,
               .name = short_name(job.spec),
               .user = job.user,
               .team = job.spec.team,
               .state = job.state,
               .reason = job.reason,
               .message = job.message,
               .since = job.started_at.value_or(job.submitted_at)};
  for (const ReplicaGroup& group : replica_groups(job.spec)) {
    brief.gpus += group.resources.gpus * group.count;
    brief.cpus += group.resources.cpus * group.count;
    if (group.resources.memory) {
      brief.memory_limit =
          brief.memory_limit.value_or(Bytes{}) + *group.resources.memory * group.count;
    }
  }
  return brief;
}

ActiveJob as_active(Job job) {
  // As in the scheduler's books, a job that is on its way out borrows no more.
  const bool is_borrowing = job.spec.preemptible && job.state != JobState::stopping;
  std::map<std::string, std::vector<GpuShare>> cards;
  if (!job.attempts.empty()) {
    for (const Replica& replica : job.attempts.back().replicas) {
      std::ranges::copy(replica.placement.gpus, std::back_inserter(cards[replica.placement.node]));
    }
  }
  return {in_brief(std::move(job)), is_borrowing, std::move(cards)};
}

std::map<JobId, ActiveJob> active_jobs(const Backend& backend) {
  const JobFilter filter{.states = {JobState::starting, JobState::running, JobState::stopping}};
  std::map<JobId, ActiveJob> active;
  for (store::Page page{.limit = kPageSize};;) {
    std::vector<Job> jobs = backend.reader.list(filter, page);
    const bool is_last = jobs.size() < kPageSize && !store::fill_a_page(jobs);
    for (Job& job : jobs) {
      page.after = job.id;
      active[*page.after] = as_active(std::move(job));
    }
    if (is_last) {
      return active;
    }
  }
}

std::vector<TopJob> waiting_jobs(const Backend& backend, std::size_t limit) {
  std::vector<Job> jobs = backend.reader.list({.states = {JobState::unapproved, JobState::queued}},
                                              {.limit = std::min(limit, kMostWaitingJobs)});
  backend.controller.explain(jobs);
  std::vector<TopJob> queue;
  for (Job& job : jobs) {
    queue.push_back(in_brief(std::move(job)));
  }
  return queue;
}

void add_readings(std::map<JobId, ActiveJob>& jobs, const std::vector<ReplicaReading>& readings,
                  Time stale) {
  for (auto reading = readings.begin(); reading != readings.end();) {
    const JobId id = reading->run.key.job;
    std::vector<Spreads> replicas;
    Consumption used;
    for (; reading != readings.end() && reading->run.key.job == id; ++reading) {
      used = combined(used, reading->used);
      if (reading->at >= stale) {
        replicas.push_back(
            spreads_of(levels_of(reading->sample, share_of(reading->run.placement))));
      }
    }
    if (const auto job = jobs.find(id); job != jobs.end()) {
      job->second.now = last_of(together(replicas));
      job->second.gpu_busy_share = busy_share(used);
    }
  }
}

TopNode in_brief(const NodeUse& use, Time now) {
  const bool is_drained = use.drain && use.drain->at <= now;
  TopNode node{.name = use.node.name,
               .state = !use.node.fault.empty() ? "down" : (is_drained ? "drained" : "ready"),
               .cpus = use.node.cpus,
               .cpus_reserved = use.cpus,
               .memory_total = use.node.memory,
               .memory_reserved = use.memory};
  for (std::size_t i = 0; i < use.node.gpus.size(); ++i) {
    const Gpu& gpu = use.node.gpus[i];
    node.gpus.push_back({gpu.index, gpu.type, gpu.state, gpu.note, gpu.memory, use.gpu_jobs[i]});
  }
  return node;
}

TopGpu* find_gpu(TopNode& node, int index) {
  const auto found = std::ranges::find(node.gpus, index, &TopGpu::index);
  return found == node.gpus.end() ? nullptr : &*found;
}

void add_sample(TopNode& node, const monitor::NodeReading& reading, Time stale) {
  node.sampled_at = reading.at;
  if (reading.at < stale) {
    return;
  }
  node.now = levels_of(reading.sample);
  node.core_percents = reading.sample.core_percents;
  node.memory_total = reading.sample.memory_total.value_or(node.memory_total);
  for (const GpuSample& sample : reading.sample.gpus) {
    if (TopGpu* gpu = find_gpu(node, sample.index)) {
      gpu->now = levels_of(sample);
      gpu->memory_total = sample.memory_total ? sample.memory_total : gpu->memory_total;
    }
  }
}

/// On Kubernetes the device plugin chooses the cards, so only samples tell who has which.
void correct_holders(TopNode& node, const std::vector<const ReplicaReading*>& sampled) {
  for (const ReplicaReading* reading : sampled) {
    for (const GpuShare& given : reading->run.placement.gpus) {
      if (TopGpu* gpu = find_gpu(node, given.index)) {
        std::erase(gpu->jobs, reading->run.key.job);
      }
    }
  }
  for (const ReplicaReading* reading : sampled) {
    for (const GpuSample& seen : reading->sample.gpus) {
      TopGpu* gpu = find_gpu(node, seen.index);
      if (gpu != nullptr && std::ranges::count(gpu->jobs, reading->run.key.job) == 0) {
        gpu->jobs.push_back(reading->run.key.job);
      }
    }
  }
}

void name_holders(TopGpu& gpu, const std::map<JobId, ActiveJob>& jobs) {
  for (const JobId id : gpu.jobs) {
    const auto job = jobs.find(id);
    if (job != jobs.end() && std::ranges::count(gpu.users, job->second.user) == 0) {
      gpu.users.push_back(job->second.user);
    }
  }
}

std::vector<ActiveNode> nodes_of(const Backend& backend, const std::map<JobId, ActiveJob>& jobs,
                                 const std::vector<ReplicaReading>& readings, Time now) {
  std::map<std::string, std::vector<const ReplicaReading*>> with_cards;
  for (const ReplicaReading& reading : readings) {
    if (!reading.sample.gpus.empty()) {
      with_cards[reading.run.placement.node].push_back(&reading);
    }
  }
  const std::map<std::string, monitor::NodeReading> samples = backend.monitor.readings->nodes();
  std::vector<ActiveNode> nodes;
  for (const NodeUse& use : backend.controller.nodes()) {
    nodes.push_back(
        {in_brief(use, now), use.node.memory, use.drain, use.node.fault, use.node.is_gone});
    TopNode& node = nodes.back();
    if (const auto sample = samples.find(node.name); sample != samples.end()) {
      add_sample(node, sample->second, stale_before(backend, now));
    }
    correct_holders(node, with_cards[node.name]);
    for (TopGpu& gpu : node.gpus) {
      name_holders(gpu, jobs);
    }
  }
  return nodes;
}

/// In GPUs. It goes by the whole run, unless they are idle now, so that rows keep their places.
double unused_by(const TopJob& job) {
  return in_units(job.gpus) * (job.idle_for ? 1 : 1 - job.gpu_busy_share.value_or(1));
}

std::vector<TopJob> most_wasteful(const std::map<JobId, ActiveJob>& jobs, std::size_t limit) {
  std::vector<const TopJob*> order;
  for (const auto& [id, job] : jobs) {
    order.push_back(&job);
  }
  std::ranges::sort(order, {}, [](const TopJob* job) {
    return std::tuple(-unused_by(*job), -job->gpus.value, job->id);
  });
  std::vector<TopJob> first;
  for (std::size_t i = 0; i < std::min(limit, order.size()); ++i) {
    first.push_back(*order[i]);
  }
  return first;
}

}  // namespace

Activity gather_activity(const Backend& backend) {
  if (backend.monitor.sampler != nullptr) {
    backend.monitor.sampler->refresh();
  }
  Activity activity{.at = os::wall_now()};
  for (const auto& [team, counts] : backend.controller.census()) {
    for (const JobState state : kUnfinishedStates) {
      activity.counts[state] += counts[state];
    }
  }
  activity.jobs = active_jobs(backend);
  const std::vector<ReplicaReading> readings = backend.monitor.readings->all();
  add_readings(activity.jobs, readings, stale_before(backend, activity.at));
  for (const IdleSpell& spell : backend.monitor.idle_clock->spells(activity.at)) {
    if (const auto job = activity.jobs.find(spell.job); job != activity.jobs.end()) {
      job->second.idle_for = spell.length;
    }
  }
  activity.nodes = nodes_of(backend, activity.jobs, readings, activity.at);
  return activity;
}

Top gather_top(const Backend& backend, std::size_t limit) {
  const Activity activity = gather_activity(backend);
  Top top{.at = activity.at, .counts = activity.counts};
  for (const ActiveNode& node : activity.nodes) {
    if (!node.is_gone) {
      top.nodes.push_back(node);
    }
  }
  std::ranges::sort(top.nodes, {}, &TopNode::name);
  top.jobs = most_wasteful(activity.jobs, limit);
  top.queue = waiting_jobs(backend, limit);
  return top;
}

}  // namespace corq::api
