#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "exec/routine/note_sieve.h"
#include "model/units.h"

namespace corq::exec::kubernetes {

/// How much of a container's output has been kept.
struct LogPosition {
  std::int64_t size = 0;

  /// The latest time on any line so far, in nanoseconds, and the size before the first such line.
  /// Kubernetes starts a log only at a whole second, so this is how the place is found again.
  std::int64_t mark = 0;
  std::int64_t size_at_mark = 0;

  /// The same for notes, which are counted apart and are no part of the size.
  std::int64_t notes = 0;
  std::int64_t notes_at_mark = 0;
};

struct TimedNote {
  std::string text;
  Time at;
};

/// Takes one stream of a log whose lines begin with their times, and gives the output that is new.
class LogCursor {
 public:
  explicit LogCursor(LogPosition position, std::string_view report_key = "");

  /// The `sinceTime` with which the stream must be asked for. Empty for the whole log.
  std::string since() const;

  std::string take(std::string_view piece);

  /// The new notes that were taken out of the output since the last call.
  std::vector<TimedNote> take_notes() { return std::exchange(notes_, {}); }

  /// As it is once all that was given has been written.
  const LogPosition& position() const { return position_; }

  /// The kubelet has sent a complaint in place of a line. Nothing more is taken.
  bool has_failed() const { return has_failed_; }

  /// At the end of a stream, what began it without a stamp was a complaint too.
  void end() { has_failed_ = has_failed_ || heard_ == Heard::no_stamp; }

 private:
  enum class Heard { nothing, no_stamp, line };

  void take_stamp(std::string_view stamp, std::string& output);
  void begin_line(std::int64_t time, std::string& output);
  void add(std::string_view part, std::string& output);

  LogPosition position_;
  bool seeks_mark_;
  std::int64_t repeated_;  ///< Bytes from the mark on that were kept before.
  std::int64_t repeated_notes_;
  NoteSieve sieve_;
  std::vector<TimedNote> notes_;
  Time line_time_;
  Heard heard_ = Heard::nothing;
  bool is_inside_line_ = false;
  bool has_failed_ = false;
  std::string stamp_;
};

}  // namespace corq::exec::kubernetes
