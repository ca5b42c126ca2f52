#pragma once

#include <optional>

#include "sched/books.h"
#include "sched/placement.h"

namespace corq::sched {

/// What is set aside for a blocked job. A later job that may still be running at `at` must fit in
/// what is spare.
template <typename Leftover>
struct Reservation {
  std::optional<Time> at;  ///< Nothing where jobs without a time limit are in the way.
  Leftover spare;

  /// A job that surely ends by then may pass on the strength of its expected end.
  Time takes_risks_until = Time::min();

  bool binds(const Stay& stay) const {
    return !at || (stay.end > *at && (stay.expected_end > *at || stay.end > takes_risks_until));
  }
};

struct NodeReservation : Reservation<Spare> {
  Seats seats;  ///< Those that it is for.
};

using LimitReservation = Reservation<Allowance>;

/// The nodes on which `job` can start soonest, going by the limits of the jobs in its way, or by
/// their predictions where it relies on those. Nothing if no node in service could take it.
std::optional<NodeReservation> reserve_nodes(const Books& books, const Entry& job,
                                             const Allowance& allowance);

/// Likewise within a limit, of which `left` is free. It counts the guaranteed jobs of the team, or
/// of `user` alone. It is for no earlier than `not_before`.
std::optional<LimitReservation> reserve_limit(const Books& books, const Entry& job,
                                              const Allowance& left, const UserBooks* user,
                                              Time not_before);

}  // namespace corq::sched
