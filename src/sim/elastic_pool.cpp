#include "sim/elastic_pool.h"

#include <algorithm>
#include <map>
#include <utility>

namespace corq::sim {
namespace {

constexpr Duration kStepDown = std::chrono::minutes(1);

/// The workers that are held, and what they have cost.
class Pool {
 public:
  Duration paid() const { return paid_; }

  /// Pays up to that time, through which so many workers are wanted and so many busy.
  void hold_until(Duration end, std::int64_t wanted, std::int64_t busy) {
    size_ = std::max(size_, wanted);
    while (now_ < end) {
      if (size_ > wanted && next_step_ <= now_) {
        --size_;
        next_step_ = now_ + kStepDown;
      }
      const Duration until = size_ > wanted ? std::min(next_step_, end) : end;
      paid_ += (until - now_) * std::max(size_, busy);
      now_ = until;
    }
  }

  void release_all() { hold_until(now_ + kStepDown * (size_ + 1), 0, 0); }

 private:
  std::int64_t size_ = 0;
  Duration now_{};
  Duration next_step_{};
  Duration paid_{};
};

/// A sweep's jobs, as they start and end.
class SweepProgress {
 public:
  explicit SweepProgress(const Sweep& sweep)
      : next_(sweep.run_times.begin()),
        load_{.waiting = std::ssize(sweep.run_times), .estimate = sweep.estimate} {}

  bool is_over() const { return load_.waiting == 0 && running_.empty(); }
  std::int64_t busy() const { return std::ssize(running_); }
  Duration next_end() const { return running_.empty() ? Duration::max() : running_.begin()->first; }

  const sched::Workload& load_at(Duration now) {
    load_.running.clear();
    for (const auto& [end, start] : running_) {
      load_.running.push_back(now - start);
    }
    return load_;
  }

  void start_up_to(std::int64_t workers, Duration now) {
    for (; load_.waiting > 0 && busy() < workers; --load_.waiting) {
      running_.emplace(now + *next_++, now);
    }
  }

  void finish_those_due(Duration now) {
    while (next_end() <= now) {
      const auto job = running_.extract(running_.begin());
      load_.finished.add(job.key() - job.mapped());
    }
  }

 private:
  std::vector<Duration>::const_iterator next_;
  std::multimap<Duration, Duration> running_;  ///< From its end to its start.
  sched::Workload load_;
};

}  // namespace

PoolRun run_on_pool(const Sweep& sweep, const Staffer& staffer) {
  PoolRun run;
  Pool pool;
  SweepProgress progress(sweep);
  Duration now{};
  bool could_meet = true;
  while (!progress.is_over()) {
    const sched::Staffing plan = staffer(progress.load_at(now), sweep.deadline - now);
    if (std::exchange(could_meet, plan.can_meet) != plan.can_meet) {
      ++run.changes_of_verdict;
      run.first_warning = run.first_warning.value_or(now);
    }
    run.peak_workers = std::max(run.peak_workers, plan.workers);
    progress.start_up_to(plan.workers, now);

    now = std::min(progress.next_end(), now + plan.review_in);
    pool.hold_until(now, plan.workers, progress.busy());
    progress.finish_those_due(now);
  }
  pool.release_all();
  run.finish = now;
  run.paid = pool.paid();
  return run;
}

}  // namespace corq::sim
