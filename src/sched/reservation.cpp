#include "sched/reservation.h"

#include <algorithm>

#include "sched/short_first.h"

namespace corq::sched {
namespace {

/// The nodes as they will be when the jobs have left one after another. It counts the replicas that
/// would fit, so that a placement is tried only when it may succeed.
class Outlook {
 public:
  Outlook(const Fleet& fleet, Layer layer, const Demand& demand)
      : fleet_(fleet), layer_(std::move(layer)), demand_(demand), fitting_(demand.size()) {
    for (std::size_t group = 0; group < demand.size(); ++group) {
      layer_.any_for(demand[group], [&](NodeId node) {
        fitting_[group] += capacity(fleet_[node], layer_[node], demand[group]);
        return false;
      });
    }
  }

  const Layer& layer() const { return layer_; }

  void vacate(const Seat& seat) {
    count(seat.node, -1);
    layer_.give_back(seat);
    count(seat.node, 1);
  }

  bool may_fit() const {
    for (std::size_t group = 0; group < demand_.size(); ++group) {
      if (fitting_[group] < demand_[group].count) {
        return false;
      }
    }
    return true;
  }

 private:
  void count(NodeId node, int sign) {
    for (std::size_t group = 0; group < demand_.size(); ++group) {
      fitting_[group] += sign * capacity(fleet_[node], layer_[node], demand_[group]);
    }
  }

  const Fleet& fleet_;
  Layer layer_;
  const Demand& demand_;
  std::vector<std::int64_t> fitting_;
};

/// Moves the seat to cards of the same types that `room` has too, and that `is_better` prefers.
template <typename Better>
void trade_cards(Seat& seat, const Machine& machine, const Room& room, Better is_better) {
  for (auto& held : seat.cards) {
    for (std::size_t card = 0; card < room.cards.size(); ++card) {
      if (machine.card_types[card] == machine.card_types[held] &&
          room.cards[card] >= seat.per_card && is_better(card, held) &&
          std::find(seat.cards.begin(), seat.cards.end(), card) == seat.cards.end()) {
        held = static_cast<Cards::value_type>(card);
      }
    }
  }
}

/// What is left of `layer` beside the seats, once each has been traded for the cards that are the
/// most free in `guide`, or with a negative `sign` the least.
Spare trade_and_take(Seats& seats, const Fleet& fleet, const Layer& layer, const Layer& guide,
                     int sign) {
  Spare spare;
  for (const Seat& seat : seats) {
    spare.try_emplace(seat.node, layer[seat.node]).first->second.take(seat);
  }
  for (Seat& seat : seats) {
    Room& room = spare.at(seat.node);
    const auto& free = guide[seat.node].cards;
    room.give_back(seat);
    trade_cards(seat, fleet[seat.node], room,
                [&](std::size_t a, std::size_t b) { return free[a] * sign > free[b] * sign; });
    room.take(seat);
  }
  return spare;
}

/// With no time to go by, the job keeps what comes free. Until it has its GPUs it leaves CPUs and
/// memory alone, so that work without GPUs flows past a GPU queue.
Spare collect(Seats& seats, const Books& books, const Layer& held) {
  trade_and_take(seats, books.fleet(), books.usable(), held, 1);
  const bool has_its_gpus = std::ranges::all_of(seats, [&](const Seat& seat) {
    return std::all_of(seat.cards.begin(), seat.cards.end(), [&](std::size_t card) {
      return held[seat.node].cards[card] >= seat.per_card;
    });
  });
  Spare spare;
  for (Seat& seat : seats) {
    if (!has_its_gpus) {
      seat.cpus = {};
      seat.memory = {};
    }
    spare.try_emplace(seat.node, held[seat.node]).first->second.take(seat);
  }
  return spare;
}

/// The same jobs, in the order of their expected ends.
std::vector<Endings::value_type> as_expected(const Endings& by_limits, Time now) {
  std::vector<std::pair<Endings::key_type, const Entry*>> endings;
  endings.reserve(by_limits.size());
  for (const auto& [ending, job] : by_limits) {
    endings.push_back({{expected_end(*job, now), job->id}, job});
  }
  std::ranges::sort(endings);
  return {endings.begin(), endings.end()};
}

template <typename Sequence>
std::optional<NodeReservation> reserve_nodes_by(const Sequence& endings, const Books& books,
                                                const Entry& job, const Allowance& allowance) {
  const Fleet& fleet = books.fleet();
  // A guaranteed job need not wait for preemptible ones.
  const Layer& held = job.preemptible ? books.soon() : books.firm();
  Outlook outlook(fleet, held, job.demand);
  Time at = books.now();
  std::optional<Time> first_fit;
  bool waits_for_endless = false;
  for (auto next = endings.begin();; ++next) {
    const bool is_last = next == endings.end() || next->first.first == kNever;
    // Jobs that end together leave together, which gives the more to spare.
    if ((is_last || next->first.first > at) && outlook.may_fit()) {
      first_fit = first_fit.value_or(at);
      const Space space{.layer = &outlook.layer(), .until = later_by(at, job.span)};
      if (auto seats = place(fleet, space, job.demand, allowance)) {
        Spare spare = trade_and_take(*seats, fleet, outlook.layer(), books.present(), -1);
        return NodeReservation{
            {at, std::move(spare), takes_risks_until(books, job, waits_for_endless)},
            std::move(*seats)};
      }
    }
    if (is_last) {
      break;
    }
    if (const Entry& other = *next->second; job.preemptible || !other.preemptible) {
      at = std::max(at, next->first.first);
      waits_for_endless = waits_for_endless || other.free_at == kNever;
      std::ranges::for_each(other.seats, [&](const Seat& seat) { outlook.vacate(seat); });
    }
  }
  // Room that comes too late for a drain is not worth holding.
  const Space any_time{.layer = &books.usable(),
                       .until = later_by(first_fit.value_or(books.now()), job.span),
                       .emptiest_first = &outlook.layer()};
  if (auto seats = place(fleet, any_time, job.demand, allowance)) {
    Spare spare = collect(*seats, books, held);
    return NodeReservation{{std::nullopt, std::move(spare)}, std::move(*seats)};
  }
  return std::nullopt;
}

template <typename Sequence>
std::optional<LimitReservation> reserve_limit_by(const Sequence& endings, const Books& books,
                                                 const Entry& job, Allowance left,
                                                 const UserBooks* user, Time not_before) {
  const Fleet& fleet = books.fleet();
  Allowance spare_now = left;
  Time at = std::max(not_before, books.now());
  bool waits_for_endless = false;
  for (const auto& [ending, other] : endings) {
    if (user != nullptr && other->user != user) {
      continue;
    }
    if (ending.first > at && fleet.after(left, job.demand)) {
      break;
    }
    at = std::max(at, ending.first);
    waits_for_endless = waits_for_endless || other->free_at == kNever;
    left.give_back(other->tally);
  }
  const std::optional<Allowance> spare = fleet.after(left, job.demand);
  if (!spare) {
    return std::nullopt;
  }
  if (at != kNever) {
    return LimitReservation{at, *spare, takes_risks_until(books, job, waits_for_endless)};
  }
  for (const Need& need : fleet.as_counted(job.demand)) {
    spare_now.take(need.type, need.gpus * need.count);
  }
  return LimitReservation{std::nullopt, spare_now};
}

}  // namespace

std::optional<NodeReservation> reserve_nodes(const Books& books, const Entry& job,
                                             const Allowance& allowance) {
  return relies_on_predictions(books, job)
             ? reserve_nodes_by(as_expected(books.endings(), books.now()), books, job, allowance)
             : reserve_nodes_by(books.endings(), books, job, allowance);
}

std::optional<LimitReservation> reserve_limit(const Books& books, const Entry& job,
                                              const Allowance& left, const UserBooks* user,
                                              Time not_before) {
  const Endings& endings = job.team->guaranteed_endings;
  return relies_on_predictions(books, job)
             ? reserve_limit_by(as_expected(endings, books.now()), books, job, left, user,
                                not_before)
             : reserve_limit_by(endings, books, job, left, user, not_before);
}

}  // namespace corq::sched
