#include "exec/kubernetes/logs/log_copy.h"

#include <fmt/core.h>

#include <utility>

#include "exec/kubernetes/streams/pod_streams.h"
#include "os/log.h"
#include "spec/text.h"

namespace corq::exec::kubernetes {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// A stream that follows a container which has ended, and is silent for so long, has no more.
constexpr Duration kFollowersSilence = 3s;

/// For the rest of an ended container's output: how long the API server may be away, and how often
/// the node may refuse.
constexpr Duration kOutagePatience = 2min;
constexpr int kMostRefusals = 4;

/// Of one stream in one turn, so that a job that never stops printing leaves time for the others.
constexpr std::size_t kLargestTurn = std::size_t{1} << 20U;

}  // namespace

void LogCarriers::stop() {
  for (auto& [key, carrier] : carriers_) {
    carrier.loop.stop();
    carrier.openers.drain();
  }
}

void LogCopy::start(std::function<LogTarget()> locate, SpanSink on_open) {
  post([locate = std::move(locate), on_open = std::move(on_open)](LogCopy& copy) {
    copy.locate_ = locate;
    copy.open_file();
    on_open(copy.file_ ? std::optional(copy.file_->span()) : std::nullopt);
    // If the container has ended already, a `finish` comes first, and one stream is enough.
    copy.wake_after(0ms, &LogCopy::request);
  });
}

void LogCopy::finish(SpanSink on_end) {
  post([on_end = std::move(on_end)](LogCopy& copy) {
    copy.on_end_ = on_end;
    copy.last_progress_ = Clock::now();
    copy.backoff_ = Backoff();
    if (copy.stream_) {
      copy.carry();
    } else if (!copy.is_requesting_) {
      copy.wake_after(0ms, &LogCopy::request);
    }
  });
}

void LogCopy::give_up() {
  post([](LogCopy& copy) { copy.end(); });
}

void LogCopy::post(std::function<void(LogCopy&)> task) {
  carrier_.loop.post([self = shared_from_this(), task = std::move(task)] {
    if (!self->has_ended_) {
      task(*self);
    }
  });
}

void LogCopy::open_file() {
  try {
    LogTarget target = locate_();
    is_own_file_ = target.is_own;
    // The last server may have taken notes that it never reported.
    if (file_.emplace(std::move(target)).position().notes > 0) {
      on_notes_(file_->journal());
    }
  } catch (const std::runtime_error& error) {
    os::log::warn(fmt::format("pod {}: {}", pod_, error.what()));
  }
}

void LogCopy::request() {
  if (!file_) {
    open_file();
  }
  if (!file_) {
    try_again(write_failure());
    return;
  }
  is_requesting_ = true;
  is_last_stream_ = static_cast<bool>(on_end_);
  const LogCursor cursor(file_->position(), report_key_);
  net::Fields query{{"container", std::string(kJobContainer)},
                    {"timestamps", "true"},
                    {"follow", is_last_stream_ ? "false" : "true"}};
  if (const std::string since = cursor.since(); !since.empty()) {
    query.emplace_back("sinceTime", since);
  }
  carrier_.openers.post([self = shared_from_this(), query, cursor] {
    const Client& client = self->carrier_.client;
    auto opened =
        std::make_shared<Opened>(client.open(client.path_of("pods", self->pod_) + "/log", query));
    self->post([opened, cursor](LogCopy& copy) { copy.take(std::move(*opened), cursor); });
  });
}

void LogCopy::take(Opened opened, LogCursor cursor) {
  is_requesting_ = false;
  if (!opened.body) {
    try_again(opened.answer);
    return;
  }
  stream_ = std::move(opened.body);
  cursor_ = std::move(cursor);
  carrier_.loop.watch(stream_->fd(), [self = shared_from_this()] { self->carry(); });
  carry();
}

void LogCopy::carry() {
  std::string input;
  std::optional<std::string> piece;
  while (input.size() < kLargestTurn && (piece = stream_->read_arrived()) && !piece->empty()) {
    input += *piece;
  }
  const std::string output = cursor_->take(input);
  const std::vector<TimedNote> notes = cursor_->take_notes();
  const bool has_news = !output.empty() || !notes.empty();
  // What cannot be written now stays on the node, and is asked for again.
  const bool is_written = !has_news || file_->append(output, notes, cursor_->position());
  if (!notes.empty() && is_written) {
    on_notes_(file_->journal());
  }
  if (has_news && is_written) {
    backoff_.reset();
    refusals_ = 0;
    last_progress_ = Clock::now();
  }
  if (!piece) {
    cursor_->end();
  }
  if (!is_written || cursor_->has_failed()) {
    close_stream();
    try_again(is_written ? Answer{.status = 500, .message = "the node has none"} : write_failure());
  } else if (!piece) {
    end_stream(stream_->is_complete());
  } else if (!piece->empty()) {
    wake_after(0ms, &LogCopy::carry);
  } else if (on_end_) {
    wake_after(is_last_stream_ ? carrier_.client.timeout() : kFollowersSilence,
               &LogCopy::drop_silent_stream);
  }
}

void LogCopy::drop_silent_stream() {
  end_stream(false);
}

void LogCopy::close_stream() {
  carrier_.loop.cancel(timer_);
  if (stream_) {
    carrier_.loop.unwatch(stream_->fd());
    stream_.reset();
  }
}

void LogCopy::end_stream(bool is_whole) {
  close_stream();
  if (is_last_stream_ && is_whole) {
    end();
  } else {
    try_again({.message = "the stream broke"});
  }
}

/// A full home counts as an outage, and is waited for. A file that the job has named is not.
Answer LogCopy::write_failure() const {
  return {.status = is_own_file_ ? 507 : 500, .message = "a write failed"};
}

void LogCopy::try_again(const Answer& answer) {
  if (on_end_ && !is_last_stream_ && file_) {
    request();
    return;
  }
  const bool is_outage = !answer.is_answered() || answer.status == 429 || answer.status > 500;
  if (on_end_ && (answer.status == 404 || (!is_outage && ++refusals_ >= kMostRefusals) ||
                  Clock::now() > last_progress_ + kOutagePatience)) {
    os::log::warn(fmt::format("the last output of pod {} may be missing: {}", pod_,
                              spec::printable(answer.message)));
    end();
    return;
  }
  wake_after(backoff_.next(answer.retry_after), &LogCopy::request);
}

void LogCopy::wake_after(Duration delay, void (LogCopy::*action)()) {
  carrier_.loop.cancel(timer_);
  timer_ = carrier_.loop.after(delay, [self = shared_from_this(), action] { (*self.*action)(); });
}

void LogCopy::end() {
  close_stream();
  has_ended_ = true;
  if (on_end_) {
    on_end_(file_ ? std::optional(file_->close()) : std::nullopt);
  }
  file_.reset();
}

}  // namespace corq::exec::kubernetes
