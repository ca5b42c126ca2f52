#include <fmt/core.h>

#include "api/handlers.h"
#include "api/job_table_routes.h"
#include "api/listings.h"
#include "os/digest.h"
#include "spec/job_view.h"

namespace corq::api {
namespace {

/// A job's reason to wait changes with other jobs, and nothing announces that.
constexpr std::chrono::milliseconds kReasonPeriod = std::chrono::seconds(2);

/// Server-sent events: the job as it is, then after each change, until it has finished.
class JobEvents final : public net::Stream {
 public:
  explicit JobEvents(const Call& call)
      : backend_(call.backend),
        id_(call.job),
        changes_(backend_.controller.watch(id_, call.request.wake)) {
    backend_.reader.require(Subject::of(id_));
  }

  Piece next() override {
    Job job = backend_.job(id_);
    // An estimate may move with the clock, which is no news.
    const std::optional<Estimate> estimate = std::exchange(job.estimate, std::nullopt);
    const std::string digest = os::digest(text_of(job));
    if (std::exchange(last_digest_, digest) == digest) {
      return {.look_again = is_waiting(job.state) ? std::optional(kReasonPeriod) : std::nullopt};
    }
    job.estimate = estimate;
    return {fmt::format("event: job\ndata: {}\n\n", text_of(job)), is_finished(job.state)};
  }

 private:
  static std::string text_of(const Job& job) {
    return spec::dump_json(spec::show_job(job, spec::Detail::full));
  }

  const Backend& backend_;
  JobId id_;
  os::Subscription changes_;
  std::string last_digest_;  ///< A job can be large, and streams many.
};

}  // namespace

net::Response list_jobs(const Call& call) {
  const spec::Value query = call.query();
  if (asks_for_table(query)) {
    return list_job_table(call);
  }
  store::Page page = page_from(query);
  // One job more than was asked for tells whether another page follows.
  const std::size_t wanted = page.limit++;
  std::vector<Job> jobs = call.backend.reader.list(filter_from(query), page);
  const bool has_more = jobs.size() > wanted || store::fill_a_page(jobs);
  jobs.resize(std::min(jobs.size(), wanted));
  call.backend.explain(jobs);

  net::Response response = json_response(show_listing(jobs));
  if (has_more) {
    link_next_page(response, call.request, number_of(jobs.back().id));
  }
  return response;
}

net::Response get_job(const Call& call) {
  return job_response(call.backend.job(call.job));
}

net::Response explain_job(const Call& call) {
  const auto [job, wait] = call.backend.controller.why(call.job);
  return json_response(spec::show_why(job, wait));
}

net::Response watch_job(const Call& call) {
  return {.headers = {{"Content-Type", "text/event-stream"}, {"Cache-Control", "no-store"}},
          .stream = std::make_unique<JobEvents>(call)};
}

}  // namespace corq::api
