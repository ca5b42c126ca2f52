#include <fmt/core.h>

#include <algorithm>

#include "api/handlers.h"
#include "api/listings.h"
#include "monitor/notify/notifier.h"
#include "monitor/parts.h"
#include "spec/event_json.h"
#include "spec/quantities.h"
#include "store/journal_rows.h"

namespace corq::api {
namespace {

constexpr std::int64_t kEventsInAPiece = 200;

RecordFilter record_filter_from(const Call& call) {
  const spec::Value query = call.query();
  const JobFilter common = filter_from(query);
  RecordFilter filter{common.since, common.user, common.team};
  if (common.experiment) {
    filter.subject = Subject::of(*common.experiment);
  }
  if (const spec::Value* job = member_of(query, "job")) {
    if (filter.subject) {
      throw job->error("give a job or an experiment, not both");
    }
    filter.subject = Subject::of(job->parse(spec::parse_job_id));
  }
  if (filter.subject) {
    call.backend.reader.require(*filter.subject);
  }
  return filter;
}

template <typename Select>
net::Response answer_with_page(const Call& call, const Select& select) {
  const spec::Value query = call.query();
  const RecordFilter filter = record_filter_from(call);
  const store::Page wanted = page_from(query);
  // One more than was asked for tells whether another page follows.
  const store::RecordPage page{static_cast<std::int64_t>(wanted.limit) + 1, wanted.newest_first,
                               count_in(query, "cursor", 0)};
  std::invoke_result_t<Select, store::Database&, RecordFilter, store::RecordPage> records;
  call.backend.reader.read(
      [&](store::Database& database) { records = select(database, filter, page); });
  const bool has_more = records.size() > wanted.limit;
  records.resize(std::min(records.size(), wanted.limit));

  net::Response response = json_response(spec::encode(records));
  if (has_more) {
    link_next_page(response, call.request, records.back().id);
  }
  return response;
}

/// Server-sent events, from a place in the journal on and without end.
class EventStream final : public net::Stream {
 public:
  explicit EventStream(const Call& call)
      : reader_(call.backend.reader),
        filter_(record_filter_from(call)),
        news_(call.backend.monitor.notifier->journal().watch_events(call.request.wake)) {
    if (const auto last = net::find_field(call.request.headers, "Last-Event-ID")) {
      const spec::Value header{spec::Value::Kind::text, "Last-Event-ID", "", *last};
      after_ =
          header.parse([](std::string_view id) { return spec::parse_integer(id, 0, INT64_MAX); });
    } else if (const auto cursor = count_in(call.query(), "cursor", 0)) {
      after_ = *cursor;
    } else if (!filter_.since) {
      reader_.read(
          [&](store::Database& database) { after_ = store::last_occurrence_id(database); });
    }
  }

  Piece next() override {
    // A client that is cut off before its first event must know where to go on, too.
    if (!std::exchange(has_begun_, true)) {
      return {fmt::format("id: {}\n\n", after_)};
    }
    std::vector<Occurrence> occurrences;
    std::int64_t last = 0;
    reader_.read([&](store::Database& database) {
      occurrences = store::select_occurrences(database, filter_, {kEventsInAPiece, false, after_});
      last = store::last_occurrence_id(database);
    });
    after_ =
        std::ssize(occurrences) == kEventsInAPiece ? occurrences.back().id : std::max(after_, last);
    Piece piece;
    for (const Occurrence& occurrence : occurrences) {
      piece.data += fmt::format("id: {}\ndata: {}\n\n", occurrence.id,
                                spec::dump_json(spec::encode(occurrence)));
    }
    return piece;
  }

 private:
  store::Reader& reader_;
  RecordFilter filter_;
  os::Subscription news_;
  std::int64_t after_ = 0;
  bool has_begun_ = false;
};

}  // namespace

net::Response list_events(const Call& call) {
  const spec::Value query = call.query();
  if (!flag_in(query, "follow")) {
    return answer_with_page(call, &store::select_occurrences);
  }
  if (member_of(query, "order") != nullptr || member_of(query, "limit") != nullptr) {
    throw invalid("follow goes with neither order nor limit");
  }
  return {.headers = {{"Content-Type", "text/event-stream"}, {"Cache-Control", "no-store"}},
          .stream = std::make_unique<EventStream>(call)};
}

net::Response list_audit(const Call& call) {
  return answer_with_page(call, &store::select_audit_entries);
}

}  // namespace corq::api
