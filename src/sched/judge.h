#pragma once

#include <map>
#include <optional>
#include <variant>

#include "sched/reservation.h"

namespace corq::sched {

enum class Scope { nodes, quota, user_limit, stock };

/// What stops a job, other than a lack of room.
struct Obstacle {
  Reason reason = Reason::quota;
  Scope scope = Scope::nodes;  ///< Set for `reservation`, and for a stock.

  // For `reservation`:
  const Entry* holder = nullptr;
  std::optional<Time> at;
  bool waits_for_nodes = false;
};

/// Tells what a job may have at present. A pass and `why` both ask it, so they cannot disagree.
///
/// It works reservations out only once a job could take from them, and remembers them. Of changes
/// to the books meanwhile, it must be told.
class Judge {
 public:
  /// One of the first blocked jobs.
  struct Holder {
    const Entry* job = nullptr;
    bool waits_for_nodes = false;
  };

  explicit Judge(const Books& books) : books_(books) {}

  /// The GPUs that the team's quota and user limit leave for the request, if they are enough
  /// and the stocks are too.
  std::variant<Allowance, Obstacle> allowance_for(const Request& request);

  /// Seats that are free now, and that take nothing from the first blocked jobs.
  std::optional<Seats> free_seats(const Request& request, const Allowance& allowance);

  /// Whether there are any, which is quicker to tell than which are the best.
  bool has_free_seats(const Request& request, const Allowance& allowance);

  /// Where the request may claim seats that others hold, if it is to start at that time; nothing if
  /// that is plainly no use. The space holds until the next call.
  std::optional<Space> space_to_claim(const Request& request, const Allowance& allowance,
                                      Time starts_at);

  /// Whether a job may hold the seats from that time on, for all that drains and reservations say.
  bool may_hold(const Request& request, const Seats& seats, Time starts_at);

  /// Whether the request could start if nothing else ran, on the nodes that are in service.
  bool could_ever_start(const Request& request) const;

  /// The reservation on the nodes that keeps the request from room that is there.
  std::optional<Obstacle> reservation_against(const Request& request, const Allowance& allowance);

  /// The reservation that a running job has passed, and would delay if it ran until `end`.
  std::optional<Obstacle> reservation_delayed_by(const Entry& job, Time end);

  /// These give null where the holder has no reservation in force.
  const NodeReservation* nodes_reserved_for(const Entry& holder);
  const LimitReservation* limit_reserved_for(const Holder& holder, Scope scope);

  void note_seated(const Entry& job);

  /// When one of the reservations that it has worked out may have moved, though nothing happened.
  Time holds_until() const { return holds_until_; }

 private:
  using Holders = SmallVector<Holder, 2>;

  std::optional<Space> free_space(const Request& request, const Allowance& allowance);
  std::optional<Space> space_in(Space space, const Request& request, const Allowance& allowance,
                                Time starts_at);

  /// Those whom the request must not delay.
  Holders holders_before(const Request& request, Scope scope) const;

  bool is_in_force(const Entry& holder, const std::optional<Time>& at) const;
  const std::optional<NodeReservation>& node_outlook(const Entry& holder);

  void add_holders(const FirstBlocked& first, const Request& request, Scope scope,
                   Holders& holders) const;
  const Spare* spare_for(const Request& request, Time starts_at);
  std::optional<Obstacle> honour(const Holder& holder, Scope scope, const Request& request,
                                 Allowance& allowance);

  const Books& books_;
  std::map<JobId, std::optional<NodeReservation>> nodes_;
  std::map<const TeamBooks*, std::map<std::pair<JobId, Scope>, std::optional<LimitReservation>>>
      limits_;
  Spare spare_of_several_;
  Time holds_until_ = kNever;
};

}  // namespace corq::sched
