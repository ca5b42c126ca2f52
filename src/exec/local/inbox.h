#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "exec/local/protocol.h"
#include "exec/routine/curve_file.h"
#include "exec/routine/journal.h"
#include "exec/routine/note_sieve.h"
#include "os/fd.h"

namespace corq::exec {

/// Makes the named pipe for a replica's notes, unless it is there. Only the job's owner can open
/// it. For a container it lies in a folder, beside the script that is its `corq`.
void make_inbox(const Assignment& assignment);

/// Reads a replica's notes into its journal and its curves.
class Inbox {
 public:
  using Clock = std::chrono::steady_clock;

  /// Throws if a job with steps has no pipe. Any other merely cannot report then.
  explicit Inbox(const Assignment& assignment);

  int fd() const { return pipe_.get(); }
  void read();

  /// When the findings should next go to the server; nothing if it has them all.
  std::optional<Clock::time_point> news_at() const { return news_at_; }
  const Findings& take_news(Clock::time_point now);
  void put_off_news(Clock::time_point now) { news_at_ = now + kFindingsPeriod; }

  /// That of the running step.
  std::optional<Clock::time_point> deadline() const;
  const Step* running_step() const { return journal_.running_step(agenda_); }

  /// Reads what is left, puts the findings in `status`, and gives the ending its true cause.
  Ending close(Ending ending, ReplicaStatus& status);

 private:
  const Agenda& agenda_;
  os::Fd pipe_;
  NoteSieve sieve_;
  Journal journal_;
  CurveWriter curves_;
  Clock::time_point step_began_;
  Clock::time_point quiet_until_;
  std::optional<Clock::time_point> news_at_;
};

}  // namespace corq::exec
