#include "exec/kubernetes/api/watcher.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "exec/kubernetes/api/backoff.h"
#include "exec/kubernetes/api/fields.h"
#include "exec/kubernetes/api/json_slices.h"
#include "exec/kubernetes/api/quiet_thread.h"
#include "model/format.h"
#include "os/log.h"

namespace corq::exec::kubernetes {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::seconds;

constexpr int kPageSize = 500;
constexpr std::size_t kLargestEvent = std::size_t{32} << 20U;
constexpr std::size_t kMostCausesLogged = 4;

/// The server's history no longer reaches back to a version, or was restored from before it.
bool needs_new_list(const Answer& answer) {
  return answer.status == 410 ||
         answer.message.find("Too large resource version") != std::string::npos;
}

/// The work of a watcher's thread. A step that fails gives the answer that says why.
class Follower {
 public:
  Follower(Client client, Collection collection, WatchHandlers handlers)
      : client_(std::move(client)),
        collection_(std::move(collection)),
        handlers_(std::move(handlers)) {}

  void run() {
    while (!client_.is_interrupted()) {
      if (const std::optional<Answer> failure = step(); failure && !client_.is_interrupted()) {
        recover_from(*failure);
      }
    }
  }

 private:
  std::optional<Answer> step() {
    try {
      return version_.empty() ? list() : watch();
    } catch (const std::exception& failure) {
      version_.clear();
      return Answer{.message = fmt::format("the API server {} gave a strange answer: {}",
                                           client_.server(), failure.what())};
    }
  }

  void recover_from(const Answer& failure) {
    if (needs_new_list(failure)) {
      version_.clear();
    } else {
      note_outage(failure.is_answered() ? fmt::format("the API server {} answers: {}",
                                                      client_.server(), failure.message)
                                        : failure.message);
    }
    client_.pause(backoff_.next(failure.retry_after));
  }

  net::Fields query(net::Fields fields) const {
    if (!collection_.label_selector.empty()) {
      fields.emplace_back("labelSelector", collection_.label_selector);
    }
    if (!collection_.field_selector.empty()) {
      fields.emplace_back("fieldSelector", collection_.field_selector);
    }
    return fields;
  }

  /// Takes one page, so that a page that fails is asked for again without those before it.
  std::optional<Answer> list() {
    net::Fields fields{{"limit", std::to_string(kPageSize)}};
    if (!next_page_.empty()) {
      fields.emplace_back("continue", next_page_);
    }
    const Answer page = client_.get(collection_.path, query(std::move(fields)));
    if (!page.is_ok()) {
      if (page.status == 410 || !page.is_worth_retrying()) {
        next_page_.clear();
      }
      return page;
    }
    const bool is_first = std::exchange(next_page_, "").empty();
    const std::string_view about = member_slice(page.body, "metadata");
    const spec::Json metadata = about.empty() ? spec::Json() : spec::parse_json(about);
    if (text_at(metadata, {"resourceVersion"}).empty()) {
      throw std::runtime_error("it is not a list of Kubernetes objects");
    }
    if (is_first) {
      tell(handlers_.list_begun);
    }
    for (const std::string_view item : item_slices(member_slice(page.body, "items"))) {
      tell(handlers_.changed, parse_object(item));
    }
    next_page_ = text_at(metadata, {"continue"});
    if (next_page_.empty()) {
      version_ = text_at(metadata, {"resourceVersion"});
      tell(handlers_.list_completed);
    }
    return std::nullopt;
  }

  std::optional<Answer> watch() {
    // A quiet watch says nothing until the server ends it, so that must come before the timeout.
    const seconds length = std::max(seconds(1), floor<seconds>(client_.timeout() * 3 / 4));
    const Duration longest_silence = std::max<Duration>(client_.timeout(), length + seconds(1));
    const Opened opened =
        client_.open(collection_.path, query({{"watch", "true"},
                                              {"resourceVersion", version_},
                                              {"allowWatchBookmarks", "true"},
                                              {"timeoutSeconds", std::to_string(length.count())}}));
    if (!opened.body) {
      // It may come back from a backup, and a watch from a version yet to come would stay silent.
      if (!opened.answer.is_answered() || opened.answer.status >= 500) {
        version_.clear();
      }
      return opened.answer;
    }
    note_connection();
    const Clock::time_point opened_at = Clock::now();
    Clock::time_point heard_at = opened_at;
    std::string pending;
    while (const std::optional<std::string> piece = opened.body->read(longest_silence)) {
      if (std::optional<Answer> failure = take_events(pending.append(*piece))) {
        return failure;
      }
      heard_at = Clock::now();
    }
    if (Clock::now() - heard_at >= longest_silence) {
      return Answer{.message = fmt::format("the API server {} was silent for {}", client_.server(),
                                           format_duration(longest_silence))};
    }
    // One that is closed as soon as it opens must not keep both sides busy.
    if (Clock::now() - opened_at < std::chrono::milliseconds(900)) {
      client_.pause(backoff_.next());
    } else {
      backoff_.reset();
    }
    return std::nullopt;
  }

  /// Each is a line. The last, unfinished one stays in `pending`.
  std::optional<Answer> take_events(std::string& pending) {
    std::string_view rest = pending;
    for (std::size_t end = 0; (end = rest.find('\n')) != std::string_view::npos;
         rest.remove_prefix(end + 1)) {
      if (std::optional<Answer> failure = take_event(rest.substr(0, end))) {
        return failure;
      }
    }
    if (rest.size() > kLargestEvent) {
      throw std::runtime_error("an event has no end");
    }
    pending.erase(0, pending.size() - rest.size());
    return std::nullopt;
  }

  std::optional<Answer> take_event(std::string_view event) {
    const std::string_view type = member_slice(event, "type");
    const std::string_view text = member_slice(event, "object");
    if (text.empty() || client_.is_interrupted()) {
      return std::nullopt;
    }
    const spec::Json object = parse_object(text);
    if (type == R"("ERROR")") {
      const int status = static_cast<int>(integer_at(object, {"code"}).value_or(500));
      return answer_of(status, {}, std::string(text));
    }
    if (type == R"("DELETED")") {
      tell(handlers_.deleted, object);
    } else if (type != R"("BOOKMARK")") {
      tell(handlers_.changed, object);
    }
    if (const std::string& version = text_at(object, {"metadata", "resourceVersion"});
        !version.empty()) {
      version_ = version;
    }
    backoff_.reset();
    return std::nullopt;
  }

  void note_outage(const std::string& why) {
    if (logged_causes_.size() < kMostCausesLogged && logged_causes_.insert(why).second) {
      os::log::warn(fmt::format("cannot watch {}, and keeps trying: {}", collection_.path, why));
    }
    is_connected_ = false;
    if (std::exchange(outage_, why) != why) {
      tell(handlers_.disconnected, why);
    }
  }

  void note_connection() {
    if (!std::exchange(outage_, "").empty()) {
      os::log::info(fmt::format("watching {} again", collection_.path));
      logged_causes_.clear();
    }
    if (!std::exchange(is_connected_, true)) {
      tell(handlers_.connected);
    }
  }

  template <typename Handler, typename... Arguments>
  void tell(const Handler& handler, const Arguments&... arguments) const {
    try {
      if (handler) {
        handler(arguments...);
      }
    } catch (const std::exception& failure) {
      os::log::warn(fmt::format("passed over news of {}: {}", collection_.path, failure.what()));
    }
  }

  Client client_;
  Collection collection_;
  WatchHandlers handlers_;
  Backoff backoff_;
  std::string version_;  ///< Where the watch goes on; empty while a list is needed.
  std::string next_page_;
  bool is_connected_ = false;
  std::string outage_;
  std::set<std::string> logged_causes_;
};

}  // namespace

Watcher::Watcher(const Client& client, Collection collection, WatchHandlers handlers)
    : client_(client.branch()),
      thread_(start_quiet_thread(
          [follower = Follower(client_, std::move(collection), std::move(handlers))]() mutable {
            follower.run();
          })) {}

Watcher::~Watcher() {
  client_.interrupt();
  thread_.join();
}

}  // namespace corq::exec::kubernetes
