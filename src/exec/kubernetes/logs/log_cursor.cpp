#include "exec/kubernetes/logs/log_cursor.h"

#include <algorithm>
#include <charconv>
#include <optional>

#include "spec/instants.h"

namespace corq::exec::kubernetes {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kStampForm = "2006-01-02T15:04:05.000000000";
constexpr std::size_t kLongestStamp = kStampForm.size() + std::string_view("+07:00").size();

constexpr std::string_view kGapNote =
    "\n[corq: the node had dropped some output before it could be read]\n";

/// The kubelet writes nine digits after the point, and its own time zone.
std::optional<std::int64_t> nanoseconds_of(std::string_view stamp) {
  if (stamp.size() <= kStampForm.size() || stamp.size() > kLongestStamp || stamp[10] != 'T' ||
      stamp[19] != '.') {
    return std::nullopt;
  }
  const auto number = [stamp](std::size_t at, std::size_t digits) {
    int value = 0;
    std::from_chars(stamp.data() + at, stamp.data() + at + digits, value);
    return value;
  };
  using std::chrono::hours;
  using std::chrono::minutes;
  const std::chrono::sys_days day = std::chrono::year(number(0, 4)) / number(5, 2) / number(8, 2);
  auto time = day + hours(number(11, 2)) + minutes(number(14, 2)) +
              std::chrono::seconds(number(17, 2)) + std::chrono::nanoseconds(number(20, 9));
  if (stamp.size() == kLongestStamp) {
    const minutes offset = hours(number(30, 2)) + minutes(number(33, 2));
    time -= stamp[kStampForm.size()] == '+' ? offset : -offset;
  }
  return time.time_since_epoch().count();
}

}  // namespace

LogCursor::LogCursor(LogPosition position, std::string_view report_key)
    : position_(position),
      seeks_mark_(position.mark != 0),
      repeated_(position.size - position.size_at_mark),
      repeated_notes_(position.notes - position.notes_at_mark),
      sieve_(report_key) {}

std::string LogCursor::since() const {
  if (position_.mark == 0) {
    return "";
  }
  // Output and error are stamped apart, so a line can be a little older than the one before it.
  const auto second =
      std::chrono::floor<std::chrono::seconds>(std::chrono::nanoseconds(position_.mark) - 100ms);
  return spec::format_time(Time(second));
}

std::string LogCursor::take(std::string_view piece) {
  std::string output;
  while (!piece.empty() && !has_failed_) {
    const std::size_t end = is_inside_line_ ? piece.find('\n') : piece.find_first_of(" \n");
    const bool is_whole = end != std::string_view::npos;
    const std::string_view part = piece.substr(0, is_whole ? end + 1 : end);
    piece.remove_prefix(part.size());
    if (is_inside_line_) {
      add(part, output);
      is_inside_line_ = !is_whole;
      continue;
    }
    stamp_ += part.substr(0, end);
    if (is_whole || stamp_.size() > kLongestStamp) {
      is_inside_line_ = part.back() != '\n';
      take_stamp(std::exchange(stamp_, ""), output);
    }
  }
  return output;
}

void LogCursor::take_stamp(std::string_view stamp, std::string& output) {
  if (const std::optional<std::int64_t> time = nanoseconds_of(stamp)) {
    heard_ = Heard::line;
    begin_line(*time, output);
  } else if (seeks_mark_ && heard_ == Heard::nothing) {
    // A line over 16 KiB is stored in parts. If it began before `since`, its rest has no stamp.
    heard_ = Heard::no_stamp;
  } else {
    has_failed_ = true;
  }
}

void LogCursor::begin_line(std::int64_t time, std::string& output) {
  line_time_ = Time(std::chrono::floor<Duration>(std::chrono::nanoseconds(time)));
  if (seeks_mark_ && time > position_.mark) {
    repeated_ = repeated_notes_ = 0;
    output += kGapNote;
    position_.size += std::ssize(kGapNote);
  }
  seeks_mark_ = seeks_mark_ && time < position_.mark;
  if (time > position_.mark) {
    position_.mark = time;
    position_.size_at_mark = position_.size - repeated_;
    position_.notes_at_mark = position_.notes - repeated_notes_;
  }
}

void LogCursor::add(std::string_view part, std::string& output) {
  if (seeks_mark_) {
    return;
  }
  NoteSieve::Sifted sifted = sieve_.take(part);
  if (sifted.note && repeated_notes_ > 0) {
    --repeated_notes_;
  } else if (sifted.note) {
    ++position_.notes;
    notes_.push_back({std::move(*sifted.note), line_time_});
  }
  std::string_view text = sifted.text;
  const std::int64_t skipped = std::min(repeated_, std::ssize(text));
  repeated_ -= skipped;
  text.remove_prefix(static_cast<std::size_t>(skipped));
  output += text;
  position_.size += std::ssize(text);
}

}  // namespace corq::exec::kubernetes
