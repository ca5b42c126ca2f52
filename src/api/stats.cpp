#include "api/stats.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "model/replica_key.h"
#include "monitor/parts.h"
#include "monitor/sample_history.h"
#include "os/machine.h"
#include "spec/masking.h"
#include "store/span_rows.h"

namespace corq::api {
namespace {

using monitor::ReplicaReading;
using monitor::Track;
using Summaries = std::map<Track, Spreads>;

constexpr std::size_t kMostTrialsListed = 200;

const ReplicaReading* find_reading(const std::vector<ReplicaReading>& readings, int attempt,
                                   int rank) {
  const auto found = std::ranges::find_if(readings, [&](const ReplicaReading& reading) {
    return reading.run.key.attempt == attempt && reading.run.key.rank == rank;
  });
  return found == readings.end() ? nullptr : &*found;
}

/// The readings let go of a replica just before the loop hears of its end.
bool lacks_an_end(const Job& job, const std::vector<ReplicaReading>& readings) {
  return is_active(job.state) &&
         std::ranges::any_of(job.attempts.back().replicas, [&](const Replica& replica) {
           return replica.status.started_at && !replica.status.ending &&
                  find_reading(readings, job.attempts.back().number, replica.rank) == nullptr;
         });
}

Spreads summary_of(const Summaries& summaries, const Track& track) {
  const auto found = summaries.find(track);
  return found == summaries.end() ? Spreads() : found->second;
}

std::optional<Bytes> limit_of(const Placement& placement) {
  return placement.memory > Bytes{} ? std::optional(placement.memory) : std::nullopt;
}

/// Only the history has rates, since each takes two samples.
Stats live_stats(const ReplicaReading& reading, const Spreads& summary) {
  Stats stats{.sampled_at = reading.at,
              .now = levels_of(reading.sample, share_of(reading.run.placement)),
              .memory_limit = reading.run.memory_limit,
              .used = reading.used,
              .spreads = summary};
  const Levels last = last_of(summary);
  for (const Gauge rate :
       {Gauge::read_rate, Gauge::write_rate, Gauge::receive_rate, Gauge::send_rate}) {
    stats.now[rate] = last[rate];
  }
  return stats;
}

/// For a replica without a present sample. On Kubernetes the device plugin chooses the cards, so
/// only earlier samples tell which they were.
std::vector<GpuSample> cards_of(const Backend& backend, const Placement& placement,
                                const Summaries& summaries, const Track& track) {
  std::vector<GpuSample> cards;
  if (backend.monitor.cluster == nullptr) {
    for (const GpuShare& gpu : placement.gpus) {
      cards.push_back({.index = gpu.index, .uuid = gpu.uuid});
    }
    return cards;
  }
  const Track next{track.job, track.attempt, track.rank + 1};
  for (auto card = summaries.upper_bound(track); card != summaries.lower_bound(next); ++card) {
    cards.push_back({.index = card->first.card});
  }
  return cards;
}

std::vector<GpuStats> gpu_stats(const Placement& placement, const std::vector<GpuSample>& cards,
                                const Summaries& summaries, Track track) {
  const Gpus share = share_of(placement);
  std::vector<GpuStats> gpus;
  for (const GpuSample& card : cards) {
    track.card = card.index;
    gpus.push_back({track.rank, placement.node, share, card, summary_of(summaries, track)});
  }
  return gpus;
}

ReplicaStats replica_stats(const Backend& backend, const Replica& replica,
                           const ReplicaReading* reading, const Summaries& summaries,
                           const Track& track) {
  const Spreads summary = summary_of(summaries, track);
  Stats stats{.memory_limit = limit_of(replica.placement),
              .used = *replica.status.used,
              .spreads = summary};
  ReplicaSample sample;
  if (reading != nullptr) {
    stats = live_stats(*reading, summary);
    sample = reading->sample;
  } else {
    stats.now[Gauge::scratch] = level_of(stats.used.scratch_peak);
  }
  if (sample.gpus.empty()) {
    sample.gpus = cards_of(backend, replica.placement, summaries, track);
  }
  return {.rank = replica.rank,
          .role = replica.role,
          .node = replica.placement.node,
          .state = replica.status.state,
          .stats = stats,
          .core_percents = sample.core_percents,
          .gpus = gpu_stats(replica.placement, sample.gpus, summaries, track)};
}

/// It matters only where a replica has several, so other jobs cost the loop no question.
std::optional<Bytes> card_memory_of(const Backend& backend, const Attempt& attempt) {
  if (attempt.replicas.empty() || attempt.replicas.front().placement.gpus.size() < 2) {
    return std::nullopt;
  }
  const Placement& placement = attempt.replicas.front().placement;
  for (const NodeUse& use : backend.controller.nodes()) {
    const auto card = std::ranges::find(use.node.gpus, placement.gpus.front().index, &Gpu::index);
    if (use.node.name == placement.node && card != use.node.gpus.end()) {
      return card->memory;
    }
  }
  return std::nullopt;
}

/// What an agent has kept through an outage may come after a replica's end, and only to the ledger.
void add_late_totals(const Backend& backend, JobId id, Attempt& attempt) {
  backend.reader.read([&](store::Database& database) {
    for (Replica& replica : attempt.replicas) {
      if (replica.status.ending) {
        const ReplicaKey key = key_of(id, attempt.number, replica);
        Consumption& used = replica.status.used.edit();
        used = furthest(used, store::select_totals(database, key));
      }
    }
  });
}

/// A service's job keeps only the latest run of each replica. The ledger has them all.
void count_all_runs(const Backend& backend, const std::vector<ReplicaReading>& readings,
                    JobStats& stats) {
  std::map<int, Consumption> by_rank;
  backend.reader.read([&](store::Database& database) {
    by_rank.clear();
    store::for_each_span(database, stats.id, stats.id, [&](const store::Span& span) {
      if (span.key.attempt == stats.attempt) {
        const ReplicaReading* live = find_reading(readings, stats.attempt, span.key.rank);
        const bool is_live = live != nullptr && live->run.key == span.key;
        Consumption& used = by_rank[span.key.rank];
        used = combined(used, is_live ? furthest(span.used, live->used) : span.used);
      }
    });
  });
  for (ReplicaStats& replica : stats.replicas) {
    replica.stats.used = furthest(replica.stats.used, by_rank[replica.rank]);
  }
}

/// The experiment's jobs that run.
void add_running(const std::vector<ReplicaReading>& readings, const Summaries& summaries,
                 ExperimentStats& experiment) {
  std::map<JobId, std::vector<Stats>> jobs;
  for (const ReplicaReading& reading : readings) {
    const ReplicaKey& key = reading.run.key;
    const Track track{key.job, key.attempt, key.rank};
    jobs[key.job].push_back(live_stats(reading, summary_of(summaries, track)));
    if (jobs.size() <= kMostTrialsListed) {
      std::ranges::move(gpu_stats(reading.run.placement, reading.sample.gpus, summaries, track),
                        std::back_inserter(experiment.gpus));
    }
  }
  std::vector<Stats> wholes;
  for (const auto& [id, replicas] : jobs) {
    wholes.push_back(together(replicas));
    if (experiment.running.size() < kMostTrialsListed) {
      experiment.running.push_back({id, wholes.back()});
    }
  }
  const Stats all = together(wholes);
  experiment.jobs_running = std::ssize(jobs);
  experiment.stats.sampled_at = all.sampled_at;
  experiment.stats.now = all.now;
}

void add_totals(const Backend& backend, const Experiment& experiment,
                const std::map<ReplicaKey, Consumption>& live, ExperimentStats& stats) {
  backend.reader.read([&](store::Database& database) {
    stats.stats.used = {};
    stats.jobs_started = 0;
    JobId previous{};
    const auto count = [&](const store::Span& span) {
      const auto later = live.find(span.key);
      stats.stats.used = combined(
          stats.stats.used, later == live.end() ? span.used : furthest(span.used, later->second));
      if (span.memory > Bytes{}) {
        stats.stats.memory_limit = std::max(stats.stats.memory_limit, std::optional(span.memory));
      }
      stats.jobs_started += std::exchange(previous, span.key.job) == span.key.job ? 0 : 1;
    };
    store::for_each_span(database, experiment.first_job, experiment.job_at(experiment.size - 1),
                         count);
  });
}

}  // namespace

const Attempt* attempt_of(const Job& job, std::optional<std::int64_t> number) {
  if (number > std::ssize(job.attempts)) {
    throw not_found(fmt::format("job {} has no attempt {}; it has had {}", number_of(job.id),
                                *number, job.attempts.size()));
  }
  if (number) {
    return &job.attempts.at(static_cast<std::size_t>(*number - 1));
  }
  return job.attempts.empty() ? nullptr : &job.attempts.back();
}

JobStats job_stats(const Backend& backend, JobId id, std::optional<std::int64_t> attempt) {
  const std::vector<ReplicaReading> readings = backend.monitor.readings->of(id);
  Job job = backend.job(id);
  if (lacks_an_end(job, readings)) {
    job = backend.controller.why(id).first;
  }
  job = spec::masked(std::move(job));
  JobStats stats{.id = id,
                 .name = job.spec.name,
                 .state = job.state,
                 .reason = job.reason,
                 .message = job.message};
  const Attempt* const chosen = attempt_of(job, attempt);
  if (chosen == nullptr) {
    return stats;
  }
  stats.attempt = chosen->number;
  stats.outcome = chosen->outcome;
  stats.outcome_message = chosen->message;
  stats.started_at = chosen->started_at;
  stats.finished_at = chosen->finished_at;

  Summaries summaries;
  backend.monitor.history->for_each_summary(
      id, id, [&](const Track& track, const Spreads& part) { extend(summaries[track], part); });
  Attempt so_far = *chosen;
  if (backend.monitor.cluster != nullptr) {
    add_late_totals(backend, id, so_far);
  }
  std::optional<Time> sampled_at;
  for (Replica& replica : so_far.replicas) {
    const ReplicaReading* reading =
        replica.status.ending ? nullptr : find_reading(readings, so_far.number, replica.rank);
    stats.replicas.push_back(
        replica_stats(backend, replica, reading, summaries, {id, so_far.number, replica.rank}));
    replica.status.used.edit() = stats.replicas.back().stats.used;
    sampled_at = std::max(sampled_at, stats.replicas.back().stats.sampled_at);
  }
  stats.efficiency = efficiency_of(job.spec, so_far, card_memory_of(backend, so_far),
                                   sampled_at.value_or(os::wall_now()));
  if (job.spec.is_service) {
    count_all_runs(backend, readings, stats);
  }
  std::vector<Stats> parts;
  for (const ReplicaStats& replica : stats.replicas) {
    parts.push_back(replica.stats);
  }
  stats.stats = together(parts);
  return stats;
}

ExperimentStats experiment_stats(const Backend& backend, ExperimentId id) {
  const Experiment experiment = backend.reader.get(id);
  std::vector<ReplicaReading> readings = backend.monitor.readings->all();
  std::erase_if(readings,
                [&](const ReplicaReading& reading) { return reading.run.experiment != id; });
  std::map<ReplicaKey, Consumption> live;
  std::set<JobId> running;
  for (const ReplicaReading& reading : readings) {
    live[reading.run.key] = reading.used;
    running.insert(reading.run.key.job);
  }

  ExperimentStats stats{.id = id, .name = experiment.name, .state = experiment.state};
  Summaries summaries;
  Spreads all;
  const auto take = [&](const Track& track, const Spreads& part) {
    if (track.card == Track::kWhole) {
      extend(all, part);
    }
    if (running.contains(track.job)) {
      extend(summaries[track], part);
    }
  };
  backend.monitor.history->for_each_summary(experiment.first_job,
                                            experiment.job_at(experiment.size - 1), take);
  stats.stats.spreads = together(std::vector{all});
  add_running(readings, summaries, stats);
  add_totals(backend, experiment, live, stats);
  return stats;
}

}  // namespace corq::api
