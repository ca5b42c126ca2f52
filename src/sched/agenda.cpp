#include "sched/agenda.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "sched/forecast.h"
#include "sched/judge.h"

namespace corq::sched {
namespace {

/// Who is planned on each card. The guesses are a course of their own, so a place from there may be
/// one that the course by limits gives to another job.
class Bookings {
 public:
  void add(const Agenda::Planned& job) {
    for (const Placement& placement : job.placements) {
      for (const GpuShare& card : placement.gpus) {
        by_card_[{placement.node, card.index}].push_back(booking_of(job, card));
      }
    }
  }

  bool have_room_for(const Agenda::Planned& job) const {
    return std::ranges::all_of(job.placements, [&](const Placement& placement) {
      return std::ranges::all_of(placement.gpus, [&](const GpuShare& card) {
        const auto others = by_card_.find({placement.node, card.index});
        return others == by_card_.end() || fits_among(booking_of(job, card), others->second);
      });
    });
  }

 private:
  struct Booking {
    Time from;
    Time until;
    Gpus share;
  };

  static Booking booking_of(const Agenda::Planned& job, const GpuShare& card) {
    return {job.start.at, job.end.at.value_or(kNever), card.share};
  }

  static bool fits_among(const Booking& wanted, const std::vector<Booking>& others) {
    Gpus held = wanted.share;
    for (const Booking& other : others) {
      if (other.from < wanted.until && wanted.from < other.until) {
        held += other.share;
      }
    }
    return held <= whole_gpus(1);
  }

  std::map<std::pair<std::string, int>, std::vector<Booking>> by_card_;
};

/// Whether the job runs already, or has the same start in both courses.
bool begins_alike(JobId id, const Course& one, const Course& other) {
  const auto first = one.starts.find(id);
  if (first == one.starts.end()) {
    return true;
  }
  const auto second = other.starts.find(id);
  return second != other.starts.end() && first->second.estimate.at == second->second.estimate.at &&
         first->second.placements == second->second.placements;
}

/// For a job of the course by limits. A guess counts only where some start rests on guesses.
ExpectedEnd end_of(JobId id, const Course& by_limits, const Course* by_guesses) {
  const ExpectedEnd& end = by_limits.ends.at(id);
  if (by_guesses == nullptr || !begins_alike(id, by_limits, *by_guesses)) {
    return end;
  }
  const ExpectedEnd& guessed = by_guesses->ends.at(id);
  return guessed.at.value_or(kNever) < end.at.value_or(kNever) ? guessed : end;
}

const Course* guesses_that_add_starts(const Forecast& forecast) {
  const auto is_new = [&](const auto& start) {
    return !forecast.by_limits.starts.contains(start.first);
  };
  return forecast.by_guesses && std::ranges::any_of(forecast.by_guesses->starts, is_new)
             ? &*forecast.by_guesses
             : nullptr;
}

void add_planned(Agenda& agenda, const Course& by_limits, const Course* by_guesses) {
  Bookings bookings;
  for (const auto& [id, start] : by_limits.starts) {
    agenda.planned.push_back(
        {id, start.estimate, end_of(id, by_limits, by_guesses), start.placements});
    bookings.add(agenda.planned.back());
  }
  if (by_guesses == nullptr) {
    return;
  }
  for (const auto& [id, start] : by_guesses->starts) {
    if (by_limits.starts.contains(id)) {
      continue;
    }
    Agenda::Planned job{id, start.estimate, by_guesses->ends.at(id), start.placements};
    if (bookings.have_room_for(job)) {
      agenda.planned.push_back(std::move(job));
    } else {
      ++agenda.unplanned.unpredictable;
    }
  }
}

class Reservations {
 public:
  explicit Reservations(const Books& books) : books_(books), judge_(books) {}

  std::vector<Agenda::Reserved> list() {
    add_of_nodes(books_.first_blocked(false));
    add_of_nodes(books_.first_blocked(true));
    for (const auto& [team_name, team] : books_.teams()) {
      if (team.quota) {
        add_of_limit(team.first_blocked, Scope::quota, Agenda::Within::quota);
      }
      for (const auto& [user_name, user] : team.users) {
        if (team.user_limit) {
          add_of_limit(user.first_blocked, Scope::user_limit, Agenda::Within::user_limit);
        }
      }
    }
    return std::move(all_);
  }

 private:
  void add_of_nodes(const FirstBlocked& first) {
    for (const Blocked& blocked : first.jobs()) {
      const Entry* job = books_.find_ready(blocked.job);
      if (const auto* reserved = job != nullptr ? judge_.nodes_reserved_for(*job) : nullptr) {
        add(*job, Agenda::Within::nodes, reserved->at).placements =
            books_.fleet().placements_of(reserved->seats);
      }
    }
  }

  void add_of_limit(const FirstBlocked& first, Scope scope, Agenda::Within within) {
    for (const Blocked& blocked : first.jobs()) {
      const Entry* job = books_.find_ready(blocked.job);
      if (job == nullptr || listed_.contains(job->id)) {
        continue;
      }
      if (const auto* reserved = judge_.limit_reserved_for({job, blocked.waits_for_nodes}, scope)) {
        add(*job, within, reserved->at);
      }
    }
  }

  Agenda::Reserved& add(const Entry& job, Agenda::Within within, std::optional<Time> from) {
    listed_.insert(job.id);
    const bool has_an_end = from && job.span != kEndless;
    return all_.emplace_back(Agenda::Reserved{
        job.id, within, from, has_an_end ? std::optional(*from + job.span) : std::nullopt});
  }

  const Books& books_;
  Judge judge_;
  std::set<JobId> listed_;
  std::vector<Agenda::Reserved> all_;
};

std::int64_t count_waiting(const Books& books) {
  std::int64_t count = std::ssize(books.delayed()) + std::ssize(books.claims());
  for (const auto& [name, team] : books.teams()) {
    for (const Queue& queue : team.queues) {
      for (const auto& [key, lane] : queue.lanes()) {
        count += std::ssize(lane.jobs());
      }
    }
  }
  return count;
}

}  // namespace

Agenda agenda_of(const Books& books, const Forecast& forecast) {
  const Course& by_limits = forecast.by_limits;
  const Course* by_guesses = guesses_that_add_starts(forecast);
  Agenda agenda{.reserved = Reservations(books).list()};

  for (const auto& [id, end] : by_limits.ends) {
    if (!by_limits.starts.contains(id)) {
      agenda.running.push_back({id, books.find(id)->seated_at, end_of(id, by_limits, by_guesses)});
    }
  }
  std::ranges::sort(agenda.running, {}, &Agenda::Running::job);

  add_planned(agenda, by_limits, by_guesses);
  for (Agenda::Planned& job : agenda.planned) {
    job.start.at = std::max(job.start.at, books.now());
  }
  std::ranges::sort(agenda.planned, {},
                    [](const Agenda::Planned& job) { return std::pair(job.start.at, job.job); });

  Agenda::Unplanned& unplanned = agenda.unplanned;
  const bool has_halted = (forecast.by_guesses ? *forecast.by_guesses : by_limits).comes_to_a_halt;
  (has_halted ? unplanned.blocked : unplanned.far_back) =
      count_waiting(books) - std::ssize(agenda.planned) - unplanned.unpredictable;
  return agenda;
}

}  // namespace corq::sched
