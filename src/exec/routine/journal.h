#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "exec/executor.h"

namespace corq::exec {

/// So often at most does a replica's news go to the controller, which stores each report.
inline constexpr Duration kFindingsPeriod{500};

/// What the numbers in a replica's notes stand for.
struct Agenda {
  bool has_runner = false;
  std::vector<Step> steps;    ///< Without their commands.
  std::vector<Input> inputs;  ///< At the paths where the replica looks for them.
  std::vector<Output> outputs;
  Place store;
  Objective objective;

  bool operator==(const Agenda&) const = default;
};

Agenda agenda_of(const Launch& launch);

class CurveWriter;

/// What a replica's notes have told so far.
struct Journal {
  Findings findings;
  std::optional<Reason> fault;  ///< Why it fails, where its exit code does not tell.
  std::string detail;

  /// Any process of the job can write a note, so one that makes no sense is passed over. The
  /// values that it keeps go to `curves` too.
  void take(std::string_view note, Time at, const Agenda& agenda, CurveWriter* curves = nullptr);

  /// Takes the end of the replica's processes, and gives it its true cause.
  Ending close(Ending ending, const Agenda& agenda);

  /// Null between steps.
  const Step* running_step(const Agenda& agenda) const;
};

/// "step train reached its time limit of 1h".
std::string describe_overrun(const Step& step);

}  // namespace corq::exec
