#include "api/usage_csv.h"

#include <fmt/core.h>

#include <utility>

#include "spec/csv/records.h"
#include "spec/usage_json.h"

namespace corq::api {
namespace {

constexpr std::size_t kJobsInAPiece = 1000;

net::Fields headers_for(std::string_view name) {
  return {{"Content-Type", "text/csv; charset=utf-8"},
          {"Content-Disposition", fmt::format("attachment; filename=\"{}.csv\"", name)}};
}

std::string heading_for(Grouping by) {
  return spec::csv_heading(spec::show_usage({}, by));
}

std::string records_of(const std::vector<UsageRow>& rows, Grouping by) {
  std::string text;
  for (const UsageRow& row : rows) {
    text += spec::csv_record(spec::show_usage(row, by));
  }
  return text;
}

/// There may be millions, so they are read no faster than they are sent.
class JobRows final : public net::Stream {
 public:
  JobRows(monitor::Accountant& accountant, store::SpanFilter filter, Time now)
      : accountant_(accountant), filter_(std::move(filter)), now_(now) {}

  Piece next() override {
    const std::vector<UsageRow> rows = accountant_.jobs(filter_, kJobsInAPiece, now_);
    if (!rows.empty()) {
      filter_.after = rows.back().job;
    }
    return {std::exchange(heading_, "") + records_of(rows, Grouping::job),
            rows.size() < kJobsInAPiece};
  }

 private:
  monitor::Accountant& accountant_;
  store::SpanFilter filter_;
  Time now_;
  std::string heading_ = heading_for(Grouping::job);
};

}  // namespace

net::Response usage_csv(monitor::Accountant& accountant, Grouping by,
                        const store::SpanFilter& filter, Time now) {
  net::Response response{.headers = headers_for(fmt::format("usage-by-{}", word_for(by)))};
  if (by == Grouping::job) {
    response.stream = std::make_unique<JobRows>(accountant, filter, now);
  } else {
    response.body = heading_for(by) + records_of(accountant.groups(by, filter, now), by);
  }
  return response;
}

net::Response series_csv(const std::vector<UsageBin>& bins) {
  net::Response response{.headers = headers_for("usage-series"),
                         .body = spec::csv_heading(spec::encode(UsageBin{}))};
  for (const UsageBin& bin : bins) {
    response.body += spec::csv_record(spec::encode(bin));
  }
  return response;
}

}  // namespace corq::api
