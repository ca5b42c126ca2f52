#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <nlohmann/json.hpp>

#include "api/handlers.h"
#include "api/log_file.h"
#include "api/log_search.h"
#include "api/log_tail.h"

namespace corq::api {
namespace {

constexpr std::int64_t kPieceSize = 256 * kKibibyte;
constexpr std::int64_t kLongestRange = 4 * kMebibyte;
constexpr std::int64_t kLargestOffset = 1024 * kTebibyte;
constexpr std::size_t kLongestSearchText = 1024;
constexpr auto kPauseWithoutWatch = std::chrono::milliseconds(250);

/// One replica's output, straight from its file.
class LogStream final : public net::Stream {
 public:
  LogStream(const Call& call, ReplicaKey key, bool follow)
      : follow_(follow),
        job_changes_(call.backend.controller.watch(key.job,
                                                   [this, wake = call.request.wake] {
                                                     job_changed_ = true;
                                                     wake();
                                                   })),
        log_(call.backend, key) {
    // A watch would be set with root's rights, so such a file is looked at now and then.
    if (follow && !log_.is_opened_as_owner()) {
      file_changes_ = call.backend.files.watch(log_.fd(), call.request.wake);
    }
    size_at_open_ = log_.size();
  }

  const LogFile& log() const { return log_; }
  std::int64_t size_at_open() const { return size_at_open_; }
  void seek(std::int64_t offset) { offset_ = offset; }

  Piece next() override {
    if (job_changed_.exchange(false)) {
      log_.refresh();
    }
    const std::int64_t most = follow_ ? kPieceSize : std::min(kPieceSize, size_at_open_ - offset_);
    if (Piece piece{log_.read(offset_, most)}; !piece.data.empty()) {
      offset_ += std::ssize(piece.data);
      return piece;
    }
    return {.last = !follow_ || log_.has_ended(),
            .look_again = file_changes_ ? std::nullopt : std::optional(kPauseWithoutWatch)};
  }

 private:
  bool follow_;
  std::atomic<bool> job_changed_ = false;
  /// Subscribing comes before looking, so that no change falls in between.
  os::Subscription job_changes_;
  LogFile log_;
  os::Subscription file_changes_;
  std::int64_t size_at_open_ = 0;
  std::int64_t offset_ = 0;
};

ReplicaKey replica_in(const Call& call, const spec::Value& query) {
  const auto last_attempt = std::ssize(call.backend.job(call.job).attempts);
  return {
      call.job,
      static_cast<int>(
          count_in(query, "attempt", 1, INT32_MAX).value_or(std::max(last_attempt, 1L))),
      static_cast<int>(count_in(query, "replica", 0, INT32_MAX).value_or(0)),
  };
}

/// Where the query wants the answer to start.
Tail start_in(const spec::Value& query, const LogFile& log, std::int64_t size) {
  if (const auto offset = count_in(query, "offset", 0, kLargestOffset)) {
    return {*offset};
  }
  if (const auto lines = count_in(query, "tail", 0)) {
    const Tail tail = find_tail(log.fd(), log.begin(), log.begin() + size, *lines);
    return {tail.offset - log.begin(), tail.is_cut};
  }
  return {};
}

net::Fields headers_for(ReplicaKey key, Tail start, std::int64_t size) {
  net::Fields headers{{"Content-Type", "application/octet-stream"},
                      {"Corq-Attempt", std::to_string(key.attempt)},
                      {"Corq-Offset", std::to_string(start.offset)},
                      {"Corq-Size", std::to_string(size)}};
  if (start.is_cut) {
    headers.emplace_back("Corq-Tail-Cut", "true");
  }
  return headers;
}

net::Response stream_of(const Call& call, const spec::Value& query, ReplicaKey key) {
  auto stream = std::make_unique<LogStream>(call, key, flag_in(query, "follow"));
  const std::int64_t size = stream->size_at_open();
  const Tail start = start_in(query, stream->log(), size);
  stream->seek(start.offset);
  return {.headers = headers_for(key, start, size), .stream = std::move(stream)};
}

/// Unlike a stream, it leaves the connection open for the next range.
net::Response range_of(const Call& call, const spec::Value& query, ReplicaKey key,
                       std::int64_t length) {
  if (flag_in(query, "follow")) {
    throw invalid("length and follow do not go together: a range holds what is there now");
  }
  const LogFile log(call.backend, key);
  const std::int64_t size = log.size();
  const Tail start = start_in(query, log, size);
  return {.headers = headers_for(key, start, size),
          .body = log.read(start.offset, std::min(length, size - start.offset))};
}

std::string search_text_in(const Call& call) {
  std::string text = net::find_field(call.request.query, "text").value_or("");
  if (text.empty() || text.size() > kLongestSearchText) {
    throw invalid(
        fmt::format("text: a search needs 1 to {} bytes, not {}", kLongestSearchText, text.size()));
  }
  return text;
}

nlohmann::ordered_json or_null(std::optional<std::int64_t> offset) {
  return offset ? nlohmann::ordered_json(*offset) : nlohmann::ordered_json();
}

}  // namespace

net::Response get_logs(const Call& call) {
  const spec::Value query = call.query();
  const ReplicaKey key = replica_in(call, query);
  const auto length = count_in(query, "length", 0, kLongestRange);
  net::Response response =
      length ? range_of(call, query, key, *length) : stream_of(call, query, key);
  if (flag_in(query, "download")) {
    // Only numbers vary in the name, so no user's text gets into a header or a file system.
    response.headers.emplace_back(
        "Content-Disposition",
        fmt::format(R"(attachment; filename="job-{}-attempt-{}-replica-{}.log")",
                    number_of(key.job), key.attempt, key.rank));
  }
  return response;
}

net::Response search_logs(const Call& call) {
  const spec::Value query = call.query();
  const ReplicaKey key = replica_in(call, query);
  const std::string text = search_text_in(call);
  const bool is_backward = flag_in(query, "backward");
  const auto offset = count_in(query, "offset", 0, kLargestOffset);

  const LogFile log(call.backend, key);
  const std::int64_t size = log.size();
  const Finding finding = is_backward ? find_last(log, text, offset.value_or(size))
                                      : find_first(log, text, offset.value_or(0));
  return json_response({{"attempt", key.attempt},
                        {"size", size},
                        {"match", or_null(finding.match)},
                        {"next", or_null(finding.next)}});
}

}  // namespace corq::api
