#include "sched/forecast.h"

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "sched/pass.h"
#include "sched/short_first.h"

namespace corq::sched {
namespace {

constexpr std::size_t kMostJobs = 500;

/// It keeps a forecast for the largest clusters to a fraction of a second. A pass counts once for
/// each node and each lane.
constexpr std::size_t kMostWork = 500'000;
constexpr std::size_t kWorkOfACopy = 10;

/// One pass seldom takes this many jobs from one of very many lanes.
constexpr std::size_t kSafeDepth = 4;
constexpr std::size_t kMostCopiesForSafety = 4000;

/// The jobs of a real lane that have not been copied.
struct Remainder {
  std::map<Turn, Entry*>::const_iterator next;
  std::map<Turn, Entry*>::const_iterator end;

  bool comes_right_after(JobId id) const {
    return next != end && std::prev(next)->second->id == id;
  }
};

class Rehearsal {
 public:
  /// Unless it `guesses`, jobs with neither a limit nor a precedent never end.
  Rehearsal(const Books& real, bool guesses)
      : books_(real.fleet(), real.policy()),
        predictor_(real.predictor()),
        guesses_(guesses),
        is_uncertain_(guesses) {
    books_.advance_to(real.now());
    books_.set_roster(real.roster());
    books_.stocks().learn_from(real.stocks());
    books_.packer().learn_from(real.packer());
    copy_accounts(real);
    copy_seated(real);
    copy_waiting(real);
  }

  Course run() {
    std::size_t work = 0;
    while (work < kMostWork && course_.starts.size() < std::min(waiting_, kMostJobs) && pass()) {
      work += books_.fleet().machines().size() + remainders_.size();
      const Time next = std::min(books_.next_due(), ends_.empty() ? kNever : ends_.begin()->first);
      if (next == kNever) {
        course_.comes_to_a_halt = true;
        needs_guesses_ = !ends_.empty();
        break;
      }
      books_.advance_to(std::max(next, books_.now()));
      end_those_due();
    }
    course_.work += work;
    return std::move(course_);
  }

  /// Whether it came to a stop because it would not guess.
  bool needs_guesses() const { return needs_guesses_; }

 private:
  void copy_accounts(const Books& real) {
    for (const auto& [name, team] : real.teams()) {
      TeamBooks& own = books_.team(name);
      own.share.set_past(team.share.past());
      own.first_blocked = team.first_blocked;
      for (const auto& [user, account] : team.users) {
        books_.user(own, user).share.set_past(account.share.past());
      }
    }
    for (const bool preemptible : {false, true}) {
      books_.first_blocked(preemptible) = real.first_blocked(preemptible);
    }
  }

  void copy(Entry job) {
    job.team = &books_.team(job.team->name);
    job.user = &books_.user(*job.team, job.user->name);
    if (job.is_on_its_nodes()) {
      expect_end(job);
    } else {
      ++waiting_;
    }
    books_.add(std::move(job));
    course_.work += kWorkOfACopy;
  }

  void copy_next(Remainder& remainder) {
    if (remainder.next != remainder.end) {
      const Entry& job = *(remainder.next++)->second;
      copy(job);
      remainder_behind_[job.id] = &remainder;
    }
  }

  void copy_seated(const Books& real) {
    for (NodeId node = 0; node < real.fleet().machines().size(); ++node) {
      for (const Entry* job : real.seated_on(node)) {
        if (books_.find(job->id) == nullptr) {
          copy(*job);
        }
      }
    }
  }

  /// Takes the same number from the front of each lane, since any lane may be the next to be
  /// served.
  void copy_waiting(const Books& real) {
    std::vector<const Lane*> lanes;
    for (const auto& [name, team] : real.teams()) {
      for (const Queue& queue : team.queues) {
        for (const auto& [key, lane] : queue.lanes()) {
          lanes.push_back(&lane);
        }
      }
    }
    const std::size_t depth = depth_for(lanes);
    for (const Lane* lane : lanes) {
      Remainder& remainder =
          remainders_.emplace_back(Remainder{lane->jobs().begin(), lane->jobs().end()});
      for (std::size_t i = 0; i < std::min(depth, lane->jobs().size()); ++i) {
        copy_next(remainder);
      }
    }
    auto delayed = real.delayed().begin();
    for (std::size_t i = 0; i < kMostJobs && delayed != real.delayed().end(); ++i, ++delayed) {
      copy(*real.find(delayed->second));
    }
  }

  /// Short lanes leave their part to the long ones.
  static std::size_t depth_for(const std::vector<const Lane*>& lanes) {
    const auto copied_at = [&](std::size_t depth) {
      std::size_t count = 0;
      for (const Lane* lane : lanes) {
        count += std::min(lane->jobs().size(), depth);
      }
      return count;
    };
    std::size_t depth = 1;
    while (depth < kMostJobs &&
           copied_at(depth) < (depth < kSafeDepth ? kMostCopiesForSafety : kMostJobs)) {
      depth *= 2;
    }
    return depth;
  }

  /// A job may outlive its prediction once over. After that, the prediction was simply wrong.
  std::optional<Time> predicted_end(const Entry& job) const {
    const std::optional<Prediction> known = predictor_.predict(job.user->name, job.run_kind);
    if (job.phase == Phase::leaving || !known || !known->has_precedent) {
      return std::nullopt;
    }
    Time end = job.seated_at + known->run_time;
    if (end <= books_.now()) {
      end += known->run_time;
    }
    const bool is_before_its_limit = end < later_by(job.seated_at - job.grace, job.span);
    return end > books_.now() && is_before_its_limit ? std::optional(end) : std::nullopt;
  }

  Duration first_guess(const Entry& job) const {
    return predictor_.predict(job.user->name, job.run_kind)
        .value_or(Prediction{kShortestGuess})
        .run_time;
  }

  /// Graces are left out: most jobs stop at the first signal.
  void expect_end(const Entry& job) {
    Time end = books_.now();
    EndBasis basis = EndBasis::stopping;
    if (const std::optional<Time> predicted = predicted_end(job)) {
      end = *predicted;
      basis = EndBasis::prediction;
      predicted_.insert(job.id);
    } else if (job.phase != Phase::leaving && job.span != kEndless) {
      end = job.seated_at + job.span - job.grace;
      basis = EndBasis::limit;
    } else if (job.phase != Phase::leaving) {
      end = guesses_ ? end + std::max(end - job.seated_at, first_guess(job)) : kNever;
      basis = guesses_ ? EndBasis::guess : EndBasis::unknown;
    }
    course_.ends.try_emplace(job.id,
                             ExpectedEnd{end == kNever ? std::nullopt : std::optional(end), basis});
    ends_.emplace(end, job.id);
    end_of_[job.id] = end;
  }

  /// False once the jobs that were not copied would come into it.
  bool pass() {
    Plan plan;
    run_pass(books_, plan);
    for (Start& start : plan.starts) {
      expect_end(*books_.find(start.job));
      if (!evicted_.contains(start.job)) {
        const Estimate estimate{books_.now(), is_uncertain_, is_predicted_};
        course_.starts.try_emplace(start.job, ExpectedStart{estimate, std::move(start.placements)});
      }
    }
    for (const Eviction& eviction : plan.evictions) {
      ends_.erase({end_of_.at(eviction.job), eviction.job});
      ends_.emplace(books_.now(), eviction.job);
      if (evicted_.insert(eviction.job).second) {
        course_.ends[eviction.job] = {books_.now(), EndBasis::preemption};
      }
      predicted_.erase(eviction.job);
    }
    return refill_lanes(plan.starts);
  }

  /// Copies another job for each that has left its lane. False if the pass had emptied one.
  bool refill_lanes(const std::vector<Start>& starts) {
    std::vector<Remainder*> due;
    for (const Start& start : starts) {
      if (const auto entry = remainder_behind_.extract(start.job)) {
        if (entry.mapped()->comes_right_after(start.job)) {
          return false;
        }
        due.push_back(entry.mapped());
      }
    }
    for (Remainder* remainder : due) {
      copy_next(*remainder);
    }
    return true;
  }

  void end_those_due() {
    while (!ends_.empty() && ends_.begin()->first <= books_.now()) {
      Entry& job = *books_.find(ends_.extract(ends_.begin()).value().second);
      if (predicted_.erase(job.id) > 0) {
        is_predicted_ = true;
        is_uncertain_ = is_uncertain_ || job.span == kEndless;
      }
      for (FairShare* share : {&job.team->share, &job.user->share}) {
        share->charge(cost_of(job.demand), job.seated_at, books_.now());
      }
      if (job.phase == Phase::leaving && evicted_.contains(job.id)) {
        job.ready_at = books_.now();
        books_.set_phase(job, Phase::ready);
      } else {
        books_.remove(job.id);
      }
    }
  }

  Books books_;
  const Predictor& predictor_;
  bool guesses_;
  bool is_uncertain_;
  bool is_predicted_ = false;
  std::set<JobId> predicted_;
  std::size_t waiting_ = 0;
  std::deque<Remainder> remainders_;
  std::unordered_map<JobId, Remainder*> remainder_behind_;
  std::set<JobId> evicted_;
  std::set<std::pair<Time, JobId>> ends_;
  std::unordered_map<JobId, Time> end_of_;
  bool needs_guesses_ = false;
  Course course_;
};

}  // namespace

const ExpectedStart* Forecast::start_of(JobId id) const {
  const auto start_in = [id](const Course& course) {
    const auto found = course.starts.find(id);
    return found == course.starts.end() ? nullptr : &found->second;
  };
  const ExpectedStart* start = start_in(by_limits);
  return start == nullptr && by_guesses ? start_in(*by_guesses) : start;
}

std::size_t Forecast::work() const {
  return by_limits.work + (by_guesses ? by_guesses->work : 0);
}

Forecast forecast(const Books& books) {
  Rehearsal by_limits(books, /*guesses=*/false);
  Forecast result{by_limits.run()};
  if (by_limits.needs_guesses()) {
    result.by_guesses = Rehearsal(books, /*guesses=*/true).run();
  }
  return result;
}

}  // namespace corq::sched
