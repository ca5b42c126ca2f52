// Times the scheduler alone, on clusters that exist only in memory. scheduler.py runs it.

#include <benchmark/benchmark.h>

#include <array>
#include <chrono>
#include <numeric>
#include <random>
#include <set>
#include <unordered_map>

#include "model/lifecycle.h"
#include "sched/agenda.h"
#include "sched/scheduler.h"

namespace corq::sched {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr int kCardsPerNode = 8;

std::vector<Node> make_nodes(std::int64_t count) {
  std::vector<Node> nodes;
  for (std::int64_t i = 0; i < count; ++i) {
    Node& node = nodes.emplace_back(
        Node{.name = "n" + std::to_string(i), .cpus = whole_cpus(96), .memory = {kTebibyte}});
    for (int card = 0; card < kCardsPerNode; ++card) {
      node.gpus.push_back({.index = card, .type = "a100"});
    }
  }
  return nodes;
}

/// Plays the control loop's part, and counts the time that the scheduler takes.
class Driver {
 public:
  /// Team "0" gets the first quota, and so on.
  Driver(std::int64_t nodes, const std::vector<std::int64_t>& quotas)
      : scheduler_(make_nodes(nodes)) {
    Roster roster;
    for (const std::int64_t quota : quotas) {
      const std::string name = std::to_string(roster.teams.size());
      roster.teams[name] = {.name = name, .quota = {{"a100", whole_gpus(quota)}}};
    }
    scheduler_.set_roster(roster);
  }

  void submit(const std::string& user, const JobSpec& spec) {
    const JobId id{++last_id_};
    track(jobs_[id] = lifecycle::submit(id, user, spec, now_));
  }

  void update_node(const Node& node) {
    const Clock::time_point began = Clock::now();
    scheduler_.update_node(node);
    spent_ += Clock::now() - began;
  }

  Plan pass() {
    const Clock::time_point began = Clock::now();
    Plan plan = scheduler_.pass(now_);
    spent_ += Clock::now() - began;
    for (const Start& start : plan.starts) {
      lifecycle::start(jobs_.at(start.job), start.placements, now_);
      tell(start.job, {.state = ReplicaState::running, .started_at = now_});
      running_.insert(start.job);
      gpus_held_ += total_gpus(jobs_.at(start.job).spec);
    }
    for (const Eviction& eviction : plan.evictions) {
      lifecycle::preempt(jobs_.at(eviction.job), "", now_);
      track(jobs_.at(eviction.job));
    }
    return plan;
  }

  /// Passes until no victim is left to wait for.
  void settle(Plan plan) {
    for (; !plan.evictions.empty(); plan = pass()) {
      for (const Eviction& eviction : plan.evictions) {
        end(eviction.job);
      }
    }
  }

  void end_any(std::mt19937& random) {
    now_ += 1s;
    end(*std::next(running_.begin(), static_cast<std::ptrdiff_t>(random() % running_.size())));
  }

  Agenda agenda() const { return scheduler_.agenda(); }
  std::int64_t queued() const { return std::ssize(jobs_) - std::ssize(running_); }
  double gpus_held() const { return in_units(gpus_held_); }
  double take_seconds() { return std::chrono::duration<double>(std::exchange(spent_, {})).count(); }

 private:
  void track(const Job& job) {
    const Clock::time_point began = Clock::now();
    scheduler_.track(job);
    spent_ += Clock::now() - began;
  }

  void tell(JobId id, const ReplicaStatus& status) {
    Job& job = jobs_.at(id);
    const int attempt = job.attempts.back().number;
    for (int rank = 0; rank < job.spec.replicas; ++rank) {
      lifecycle::observe(job, {id, attempt, rank}, status, now_);
    }
    track(job);
  }

  void end(JobId id) {
    tell(id, {.state = ReplicaState::ended, .ending = Ending{.at = now_, .exit_code = 0}});
    running_.erase(id);
    gpus_held_ -= total_gpus(jobs_.at(id).spec);
    if (is_finished(jobs_.at(id).state)) {
      jobs_.erase(id);
    }
  }

  Scheduler scheduler_;
  std::unordered_map<JobId, Job> jobs_;
  std::set<JobId> running_;
  Gpus gpus_held_;
  std::int64_t last_id_ = 0;
  Time now_ = std::chrono::sys_days(std::chrono::year(2027) / 1 / 1);
  Clock::duration spent_{};
};

/// Every job has its own memory and time limit, so that no two are alike.
void submit_any(Driver& driver, std::mt19937& random, std::int64_t teams) {
  constexpr std::array kSizes{1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 4, 4, 4, 8, 8, 16};
  const auto below = [&](std::int64_t bound) {
    return static_cast<std::int64_t>(random()) % bound;
  };
  const int size = kSizes.at(random() % kSizes.size());
  const int cards = std::min(size, kCardsPerNode);
  const JobSpec spec{
      .resources = {whole_gpus(cards), "", whole_cpus(cards * (4 + below(9))),
                    Bytes{cards * (16'000 + below(112'000)) * kMebibyte}},
      .replicas = size / cards,
      .team = std::to_string(below(teams)),
      .preemptible = below(5) == 0,
      .priority = below(10) == 0 ? 150 : kDefaultPriority,
      .time_limit = below(5) == 0 ? std::nullopt : std::optional(1h + 1s * below(86'400)),
  };
  driver.submit("u" + std::to_string(below(10)), spec);
}

/// The arguments are the nodes, the teams, and the length at which the queue is kept.
void pass_after_one_end(benchmark::State& state) {
  const std::int64_t cards = state.range(0) * kCardsPerNode;
  const std::int64_t teams = state.range(1);
  Driver driver(state.range(0), std::vector(static_cast<std::size_t>(teams), cards / teams));
  std::mt19937 random(1);
  const auto refill_to = [&](std::int64_t queued) {
    while (driver.queued() < queued) {
      while (driver.queued() < queued) {
        submit_any(driver, random, teams);
      }
      driver.settle(driver.pass());
    }
  };
  // The same jobs fill the cluster whatever the length, so only the queue differs.
  refill_to(std::min<std::int64_t>(state.range(2), 1000));
  refill_to(state.range(2));

  for ([[maybe_unused]] auto iteration : state) {
    driver.take_seconds();
    driver.end_any(random);
    const Plan plan = driver.pass();
    state.SetIterationTime(driver.take_seconds());
    driver.settle(plan);
    refill_to(state.range(2));
  }
  state.counters["busy"] = driver.gpus_held() / static_cast<double>(cards);
}

/// What the timeline asks for. The arguments are the nodes and the length of the queue.
void agenda_after_one_end(benchmark::State& state) {
  constexpr std::int64_t kTeams = 10;
  Driver driver(state.range(0), std::vector(kTeams, state.range(0) * kCardsPerNode / kTeams));
  std::mt19937 random(1);
  while (driver.queued() < state.range(1)) {
    for (int i = 0; i < 1000; ++i) {
      submit_any(driver, random, kTeams);
    }
    driver.settle(driver.pass());
  }
  for ([[maybe_unused]] auto iteration : state) {
    state.PauseTiming();
    driver.end_any(random);
    driver.settle(driver.pass());
    state.ResumeTiming();
    state.counters["decisions"] = static_cast<double>(driver.agenda().planned.size());
  }
}

/// Five new jobs of one GPU for each node, on an empty cluster.
void full_pass(benchmark::State& state) {
  const std::int64_t nodes = state.range(0);
  for ([[maybe_unused]] auto iteration : state) {
    Driver driver(nodes, std::vector<std::int64_t>(4, nodes * kCardsPerNode / 4));
    for (std::int64_t i = 0; i < 5 * nodes; ++i) {
      driver.submit("u1", {.resources = {whole_gpus(1)}, .team = std::to_string(i % 4)});
    }
    state.counters["decisions"] = static_cast<double>(driver.pass().starts.size());
    state.SetIterationTime(driver.take_seconds());
  }
}

/// One team has borrowed every GPU, a job to each. The owner asks for a tenth of the nodes as one
/// gang, or where the second argument is 0, for half of the GPUs as single jobs.
void reclaim(benchmark::State& state) {
  const std::int64_t nodes = state.range(0);
  const std::int64_t cards = nodes * kCardsPerNode;
  const bool as_gang = state.range(1) == 1;
  const JobSpec wanted{.resources = {whole_gpus(as_gang ? kCardsPerNode : 1)},
                       .replicas = as_gang ? static_cast<int>(nodes / 10) : 1,
                       .team = "1"};
  for ([[maybe_unused]] auto iteration : state) {
    Driver driver(nodes, {0, cards});
    for (std::int64_t i = 0; i < cards; ++i) {
      driver.submit("u1", {.resources = {whole_gpus(1)}, .team = "0", .preemptible = true});
    }
    driver.pass();
    driver.take_seconds();
    for (std::int64_t i = 0; i < (as_gang ? 1 : cards / 2); ++i) {
      driver.submit("u2", wanted);
    }
    state.counters["decisions"] = static_cast<double>(driver.pass().evictions.size());
    state.SetIterationTime(driver.take_seconds());
  }
}

/// Nodes come one by one, each with a pass, to ten waiting jobs for each. No two jobs are alike.
void nodes_arrive(benchmark::State& state) {
  const std::int64_t nodes = state.range(0);
  for ([[maybe_unused]] auto iteration : state) {
    Driver driver(0, {nodes * kCardsPerNode});
    for (std::int64_t i = 0; i < 10 * nodes; ++i) {
      const Bytes memory{kGibibyte + i * kMebibyte};
      driver.submit("u1", {.resources = {whole_gpus(1), "", whole_cpus(1), memory}, .team = "0"});
    }
    driver.take_seconds();
    for (const Node& node : make_nodes(nodes)) {
      driver.update_node(node);
      driver.pass();
    }
    state.counters["decisions"] = driver.gpus_held();
    state.SetIterationTime(driver.take_seconds());
  }
}

BENCHMARK(pass_after_one_end)
    ->ArgsProduct({{5000}, {100, 1}, {1000, 100'000}})
    ->Iterations(1000)
    ->UseManualTime();
BENCHMARK(agenda_after_one_end)->Args({1000, 100'000})->Iterations(10);
BENCHMARK(full_pass)->Arg(100)->Arg(500)->Arg(1000)->Iterations(10)->UseManualTime();
BENCHMARK(reclaim)->ArgsProduct({{100, 500, 1000}, {1, 0}})->Iterations(5)->UseManualTime();
BENCHMARK(nodes_arrive)->Arg(100)->Arg(500)->Arg(1000)->Iterations(3)->UseManualTime();

}  // namespace
}  // namespace corq::sched
