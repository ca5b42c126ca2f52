#include "api/timeline/bars.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "store/ended_runs.h"

namespace corq::api {
namespace {

/// A run that is shorter than one such part of the period is a pixel or two wide.
constexpr int kParts = 500;

/// A past run's GPUs and outcome take far longer to read than its times.
constexpr std::size_t kMostDetailed = 1500;
constexpr std::size_t kMostCounted = 100'000;
constexpr std::size_t kMostRunningOnANode = 256;

Bar placed(Bar bar, const std::vector<GpuShare>& cards) {
  std::vector<int>& indices = bar.gpus.emplace();
  for (const GpuShare& card : cards) {
    indices.push_back(card.index);
    bar.share = card.share;
  }
  std::ranges::sort(indices);
  return bar;
}

bool is_failure(std::optional<Outcome> outcome) {
  return outcome == Outcome::failed || outcome == Outcome::error || outcome == Outcome::lost;
}

void absorb(Bar& bar, const Bar& later) {
  bar.job = {.team = bar.job.team == later.job.team ? later.job.team : ""};
  bar.attempt.reset();
  bar.outcome.reset();
  bar.end_basis.reset();
  bar.end = bar.end && later.end ? std::max(bar.end, later.end) : std::nullopt;
  bar.is_uncertain = bar.is_uncertain || later.is_uncertain;
  bar.count += later.count;
  bar.failures += later.failures;
}

/// The bars of one node.
class Strip {
 public:
  explicit Strip(const Period& period)
      : period_(period), part_((period.to - period.from) / kParts) {}

  void add(Bar bar) {
    if (bar.start >= period_.to || (bar.end && *bar.end < period_.from)) {
      return;
    }
    const bool is_short = bar.end && *bar.end - bar.start < part_;
    const bool is_surplus = bar.kind == BarKind::running && ++running_ > kMostRunningOnANode;
    const bool may_merge = (is_short || is_surplus) && bar.kind != BarKind::reserved;
    (may_merge ? small_ : bars_).push_back(std::move(bar));
  }

  /// For a past run of which only the times are known. They must come in the order of their starts.
  void count(const store::EndedRun& run) {
    std::vector<Bar>& lane = counted_[run.has_gpus];
    if (!lane.empty() && follows(lane.back(), run.period.from)) {
      lane.back().end = std::max(lane.back().end, std::optional(run.period.to));
      ++lane.back().count;
      return;
    }
    Bar bar{.start = run.period.from, .end = run.period.to};
    lane.push_back(run.has_gpus ? std::move(bar) : placed(std::move(bar), {}));
  }

  std::vector<Bar> take() {
    merge_small();
    for (auto& [has_gpus, lane] : counted_) {
      std::ranges::move(lane, std::back_inserter(bars_));
    }
    std::ranges::stable_sort(bars_, {}, &Bar::start);
    return std::move(bars_);
  }

 private:
  bool follows(const Bar& bar, Time start) const { return !bar.end || start <= *bar.end + part_; }

  void merge_small() {
    std::ranges::stable_sort(small_, {}, &Bar::start);
    std::map<std::tuple<BarKind, std::optional<std::vector<int>>, Gpus>, std::size_t> latest;
    for (Bar& bar : small_) {
      const auto [entry, is_first] = latest.try_emplace({bar.kind, bar.gpus, bar.share});
      if (!is_first && follows(bars_[entry->second], bar.start)) {
        absorb(bars_[entry->second], bar);
      } else {
        entry->second = bars_.size();
        bars_.push_back(std::move(bar));
      }
    }
  }

  Period period_;
  Duration part_;
  std::size_t running_ = 0;
  std::vector<Bar> bars_;
  std::vector<Bar> small_;
  std::map<bool, std::vector<Bar>> counted_;  ///< By whether they had GPUs.
};

Bar past_bar(const store::EndedRun& run, store::RunDetails details) {
  Bar bar{.job = {run.key.job, std::move(details.name), std::move(details.user),
                  std::move(details.team)},
          .attempt = run.key.attempt,
          .start = run.period.from,
          .end = run.period.to,
          .outcome = details.outcome,
          .failures = is_failure(details.outcome) ? 1 : 0};
  return run.has_gpus && details.gpus.empty() ? bar : placed(std::move(bar), details.gpus);
}

class Sheet {
 public:
  Sheet(const std::vector<std::string>& nodes, const Period& period)
      : strips_(nodes.size(), Strip(period)) {
    for (std::size_t place = 0; place < nodes.size(); ++place) {
      places_.emplace(nodes[place], place);
    }
  }

  void add(const control::Timetable& timetable, Time now) {
    for (const auto& [job, replica, placement, since, end] : timetable.running) {
      if (places_.contains(placement.node)) {
        running_.insert(replica);
        // It may have outlived its limit by its grace.
        const auto until = end.at ? std::optional(std::max(*end.at, now)) : std::nullopt;
        add({.kind = BarKind::running,
             .job = job,
             .attempt = replica.attempt,
             .start = since,
             .end = until,
             .end_basis = end.basis},
            {placement});
      }
    }
    for (const auto& [job, plan] : timetable.planned) {
      add({.kind = BarKind::planned,
           .job = job,
           .start = plan.start.at,
           .end = plan.end.at,
           .end_basis = plan.end.basis,
           .is_uncertain = plan.start.is_uncertain},
          plan.placements);
    }
    for (const auto& [job, reservation] : timetable.reserved) {
      add({.kind = BarKind::reserved,
           .job = job,
           .start = reservation.from.value_or(now),
           .end = reservation.until,
           .is_uncertain = !reservation.from},
          reservation.placements);
    }
  }

  /// The longest are read in full, and the others only counted.
  void add(std::vector<store::EndedRun> runs, store::Database& database) {
    // The timetable is the older, so a run may be in both.
    std::erase_if(runs, [&](const store::EndedRun& run) { return running_.contains(run.key); });
    const auto rest =
        runs.begin() + static_cast<std::ptrdiff_t>(std::min(runs.size(), kMostDetailed));
    std::ranges::nth_element(runs, rest, {}, [](const store::EndedRun& run) {
      return std::pair(run.period.from - run.period.to, run.key);
    });
    std::ranges::sort(rest, runs.end(), {}, [](const auto& run) { return run.period.from; });
    std::for_each(rest, runs.end(), [&](const auto& run) { strips_[run.node].count(run); });
    runs.erase(rest, runs.end());

    std::ranges::sort(runs, {}, &store::EndedRun::key);
    std::vector<store::RunDetails> details = store::select_details(database, runs);
    for (std::size_t i = 0; i < runs.size(); ++i) {
      strips_[runs[i].node].add(past_bar(runs[i], std::move(details[i])));
    }
  }

  std::vector<std::vector<Bar>> take() {
    std::vector<std::vector<Bar>> by_node;
    for (Strip& strip : strips_) {
      by_node.push_back(strip.take());
    }
    return by_node;
  }

 private:
  void add(const Bar& bar, const std::vector<Placement>& placements) {
    for (const Placement& placement : placements) {
      if (const auto place = places_.find(placement.node); place != places_.end()) {
        strips_[place->second].add(placed(bar, placement.gpus));
      }
    }
  }

  std::vector<Strip> strips_;
  std::unordered_map<std::string, std::size_t> places_;
  std::set<ReplicaKey> running_;
};

}  // namespace

NodeBars bars_on(const std::vector<std::string>& nodes, const Period& period, Time now,
                 const control::Timetable& timetable, store::Database& database) {
  std::vector<store::EndedRun> runs =
      store::select_ended_runs(database, nodes, period, kMostCounted + 1);
  const bool is_partial = runs.size() > kMostCounted;
  Sheet sheet(nodes, period);
  sheet.add(timetable, now);
  sheet.add(std::move(runs), database);
  return {sheet.take(), is_partial};
}

}  // namespace corq::api
