#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/expected_end.h"
#include "model/job.h"
#include "sched/agenda.h"

namespace corq::control {

class Cluster;

/// What tells people which job it is.
struct JobLabel {
  JobId id{};
  std::string name;  ///< With its secrets masked.
  std::string user;
  std::string team;
};

/// The scheduler's agenda with the nodes and the jobs' names: a copy that any thread may read.
struct Timetable {
  struct Running {
    JobLabel job;
    ReplicaKey replica;
    Placement placement;
    Time since;
    ExpectedEnd end;
  };

  struct Planned {
    JobLabel job;
    sched::Agenda::Planned plan;
  };

  struct Reserved {
    JobLabel job;
    sched::Agenda::Reserved reservation;
  };

  struct Unplanned : sched::Agenda::Unplanned {
    std::int64_t unapproved = 0;
    std::int64_t after_others = 0;  ///< Their dependencies or their experiment hold them back.
  };

  std::vector<NodeUse> nodes;
  std::vector<Running> running;
  std::vector<Planned> planned;  ///< The earliest first.
  std::vector<Reserved> reserved;
  Unplanned unplanned;
};

struct IssuedTimetable {
  std::shared_ptr<const Timetable> timetable;

  /// Set if things have changed since it was made: how soon a newer one can be had.
  std::optional<Duration> newer_in;
};

/// Gives all readers the same timetable, and makes a new one so seldom that they get only a small
/// part of the loop's time, however many they are.
class TimetableKeeper {
 public:
  using Clock = std::chrono::steady_clock;

  void note_change() { has_changed_ = true; }
  IssuedTimetable issue(const Cluster& cluster);

 private:
  std::shared_ptr<const Timetable> latest_;
  bool has_changed_ = true;
  Clock::time_point made_at_;
  Clock::time_point rests_until_;
};

}  // namespace corq::control
