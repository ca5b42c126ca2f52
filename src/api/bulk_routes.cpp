#include <fmt/core.h>

#include <exception>
#include <map>
#include <set>

#include "api/access.h"
#include "api/handlers.h"
#include "api/job_edits.h"
#include "api/job_rules.h"
#include "spec/job_options.h"
#include "spec/json.h"
#include "spec/quantities.h"
#include "spec/submission.h"
#include "store/job_rows.h"
#include "store/job_table.h"

namespace corq::api {
namespace {

constexpr std::size_t kMostIds = 1000;

using Verdicts = std::vector<control::Verdict>;

/// The `ids` of a body that may have no other keys than `known`.
std::vector<JobId> ids_in(const spec::Value& body, const std::vector<std::string_view>& known) {
  body.as_record(known);
  const spec::Value* list = member_of(body, "ids");
  if (list == nullptr || list->as_list().size() > kMostIds) {
    throw invalid(fmt::format("ids: expected a list of at most {} job ids", kMostIds));
  }
  std::vector<JobId> ids;
  for (const spec::Value& id : list->items) {
    ids.push_back(id.parse(spec::parse_job_id));
  }
  return ids;
}

net::Response verdicts_response(const Verdicts& verdicts) {
  spec::Json results = spec::Json::array();
  for (const control::Verdict& verdict : verdicts) {
    spec::ObjectWriter writer;
    writer("id", verdict.id)("state", verdict.state).or_null("error", verdict.refusal);
    results.push_back(writer.take());
  }
  return json_response(results);
}

net::Response change_all(const Call& call, const std::vector<JobId>& ids,
                         const control::Edit& edit) {
  return verdicts_response(call.backend.controller.change_many(ids, edit));
}

/// The home folders of some jobs' owners. Finding one may take long, so the loop only asks this.
class Homes {
 public:
  Homes(const Backend& backend, const std::vector<JobId>& ids) {
    for (const std::string& owner : store::read_owners(backend.reader, ids)) {
      try {
        folders_[owner] = home_of(backend.server, owner);
      } catch (const Error&) {
        failures_[owner] = std::current_exception();
      }
    }
  }

  const std::string& of(const Job& job) const {
    if (const auto failure = failures_.find(job.user); failure != failures_.end()) {
      std::rethrow_exception(failure->second);
    }
    const auto folder = folders_.find(job.user);
    if (folder == folders_.end()) {
      // It was submitted after the request.
      throw no_such_job(job.id);
    }
    return folder->second;
  }

 private:
  std::map<std::string, std::string> folders_;
  std::map<std::string, std::exception_ptr> failures_;
};

/// Only for changes that give a running job neither time nor replicas, which `change_fairly` vets.
Verdicts amend_all(const Call& call, const std::vector<JobId>& ids, const Amendment& amendment) {
  const Homes homes(call.backend, ids);
  const Membership membership(call);
  return call.backend.controller.change_many(ids, [&](Job& job, Time now) {
    require_owner(call.caller, job.user, job.id);
    amending(call, membership, amendment, homes.of(job))(job, now);
  });
}

/// A job that is retried may need approval anew, or be cancelled again for what it waits for.
void follow_up_retries(const Backend& backend, Verdicts& verdicts) {
  std::map<JobId, control::Verdict*> retried;
  std::vector<JobId> ids;
  for (control::Verdict& verdict : verdicts) {
    if (verdict.state && retried.emplace(verdict.id, &verdict).second) {
      ids.push_back(verdict.id);
    }
  }
  backend.reader.read([&](store::Database& database) {
    store::select_jobs(database, ids, store::History::left_out, [&](const Job& job) {
      const std::optional<std::string> why = why_retry_was_undone(job);
      *retried.at(job.id) = why ? control::Verdict{.id = job.id, .refusal = *why}
                                : control::Verdict{.id = job.id, .state = job.state};
      return true;
    });
  });
}

}  // namespace

net::Response approve_jobs(const Call& call) {
  return change_all(call, ids_in(call.body(), {"ids"}), approving(call.caller));
}

net::Response cancel_jobs(const Call& call) {
  const spec::Value body = call.body();
  const std::vector<JobId> ids = ids_in(body, {"ids", "force"});
  return change_all(call, ids, cancelling(call.caller, flag_in(body, "force")));
}

net::Response pause_jobs(const Call& call) {
  const spec::Value body = call.body();
  const std::vector<JobId> ids = ids_in(body, {"ids", "restart"});
  return change_all(call, ids, pausing(call.caller, flag_in(body, "restart")));
}

net::Response resume_jobs(const Call& call) {
  const Membership membership(call);
  return change_all(call, ids_in(call.body(), {"ids"}), resuming(call.caller, membership));
}

net::Response retry_jobs(const Call& call) {
  const std::vector<JobId> ids = ids_in(call.body(), {"ids"});
  call.backend.executor.refresh_nodes();
  Verdicts verdicts = amend_all(call, ids, {.kind = Amendment::Kind::retry});
  follow_up_retries(call.backend, verdicts);
  return verdicts_response(verdicts);
}

net::Response prioritise_jobs(const Call& call) {
  const spec::Value body = call.body();
  const std::vector<JobId> ids = ids_in(body, {"ids", "priority"});
  const spec::Value* priority = member_of(body, "priority");
  if (priority == nullptr) {
    throw invalid("priority: expected the jobs' new priority");
  }
  const Amendment amendment{
      .changes = spec::read_changes({.kind = spec::Value::Kind::map, .items = {*priority}})};
  // A bad value is the request's fault, and not each job's.
  JobSpec sample;
  spec::apply_options(sample, amendment.changes, {Time(), "/", "/"});
  return verdicts_response(amend_all(call, ids, amendment));
}

}  // namespace corq::api
