#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>

#include "sched/books.h"

namespace corq::sched {

/// The waiting jobs that the nodes could not fit even when idle. They stay outside the queue, where
/// they block nobody, until nodes for them come.
class Misfits {
 public:
  explicit Misfits(Books& books) : books_(books) {}

  bool fits(const Demand& demand);

  void add(Entry job);
  void remove(JobId id);
  std::int64_t count() const { return std::ssize(places_); }

  /// Moves jobs into the queue and out of it, for all changes of nodes since the last time.
  void review();

  /// Nothing if the job is not here.
  std::optional<std::string> why(JobId id);

 private:
  using Jobs = std::map<JobId, Entry>;
  using ByDemand = std::map<Demand, Jobs>;

  void forget_answers_if_outdated();
  void take_from_queue();
  void release(const NodeNews& news);
  void sort_in(Entry job);

  Books& books_;
  ByDemand by_demand_;
  std::unordered_map<JobId, ByDemand::iterator> places_;

  // Jobs mostly come in runs of one size, so the last answers are kept.
  std::uint64_t fleet_version_ = 0;
  Demand last_that_fitted_;
  Demand last_that_did_not_;
  std::optional<Entry> last_explained_;
  std::string last_explanation_;
};

}  // namespace corq::sched
