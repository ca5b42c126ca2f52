#include "api/log_search.h"

#include <algorithm>
#include <chrono>
#include <cstring>

#include "model/units.h"
#include "spec/folding.h"

namespace corq::api {
namespace {

using SteadyClock = std::chrono::steady_clock;

constexpr std::int64_t kBlock = 64 * kKibibyte;
constexpr std::int64_t kMostBytes = 64 * kMebibyte;
constexpr auto kMostTime = std::chrono::milliseconds(250);

/// Looks through a log block by block, for as long as one request may.
class Scanner {
 public:
  Scanner(const LogFile& log, std::string text)
      : log_(log), text_(std::move(text)), is_ascii_(spec::is_ascii(text_)) {
    fold(text_);
  }

  bool is_spent() const {
    return bytes_scanned_ >= kMostBytes || (bytes_scanned_ > 0 && SteadyClock::now() > deadline_);
  }

  /// Of the matches that begin from `lower` up to `upper`.
  std::optional<std::int64_t> first_in(std::int64_t lower, std::int64_t upper) {
    // The block reaches on by all but one byte of the text, for a match that begins at its end.
    block_ = log_.read(lower, upper - lower + std::ssize(text_) - 1);
    bytes_scanned_ += upper - lower;
    fold(block_);
    const void* found = memmem(block_.data(), block_.size(), text_.data(), text_.size());
    if (found == nullptr) {
      return std::nullopt;
    }
    return lower + (static_cast<const char*>(found) - block_.data());
  }

  std::optional<std::int64_t> last_in(std::int64_t lower, std::int64_t upper) {
    // Searching backwards is far slower, so it is kept for the block that has a match.
    if (!first_in(lower, upper)) {
      return std::nullopt;
    }
    return lower + static_cast<std::int64_t>(block_.rfind(text_));
  }

 private:
  void fold(std::string& bytes) const {
    spec::fold_ascii(bytes);
    if (!is_ascii_) {
      spec::fold_beyond_ascii(bytes);
    }
  }

  const LogFile& log_;
  std::string text_;
  bool is_ascii_;
  std::string block_;
  std::int64_t bytes_scanned_ = 0;
  SteadyClock::time_point deadline_ = SteadyClock::now() + kMostTime;
};

}  // namespace

Finding find_first(const LogFile& log, const std::string& text, std::int64_t from) {
  Scanner scanner(log, text);
  const std::int64_t size = log.size();
  for (std::int64_t lower = from; lower < size; lower += kBlock) {
    if (scanner.is_spent()) {
      return {.next = lower};
    }
    if (const auto match = scanner.first_in(lower, lower + kBlock)) {
      return {.match = match};
    }
  }
  return {};
}

Finding find_last(const LogFile& log, const std::string& text, std::int64_t before) {
  Scanner scanner(log, text);
  for (std::int64_t upper = std::min(before, log.size()); upper > 0; upper -= kBlock) {
    if (scanner.is_spent()) {
      return {.next = upper};
    }
    if (const auto match = scanner.last_in(std::max<std::int64_t>(upper - kBlock, 0), upper)) {
      return {.match = match};
    }
  }
  return {};
}

}  // namespace corq::api
