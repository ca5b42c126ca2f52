#include "api/repeats.h"

#include "api/submissions.h"
#include "store/errors.h"
#include "store/experiment_rows.h"
#include "store/request_rows.h"

namespace corq::api {
namespace {

constexpr int kFirstRefusal = 400;

/// Nothing for a request that cannot have queued anything.
std::optional<store::RequestKey> usable_key(const Call& call) {
  try {
    return flag_in(call.query(), "dry_run") ? std::nullopt : request_key(call.request);
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::optional<Subject> queued_before(const Call& call, Queues queues) {
  const std::optional<store::RequestKey> request = usable_key(call);
  if (!request) {
    return std::nullopt;
  }
  std::optional<Subject> queued;
  const auto consider = [&](const auto& first) {
    if (first && first->second == request->digest) {
      queued = Subject::of(first->first);
    }
  };
  call.backend.reader.read([&](store::Database& database) {
    if (queues != Queues::experiment) {
      consider(store::select_job_request(database, call.caller.user, request->key));
    }
    if (queues != Queues::job) {
      consider(store::select_experiment_request(database, call.caller.user, request->key));
    }
  });
  return queued;
}

}  // namespace

net::Response take_once(const Call& call, Queues queues, const std::function<net::Response()>& take,
                        const std::function<net::Response(Subject)>& acknowledge) {
  net::Response response;
  try {
    response = take();
  } catch (const store::Unreachable&) {
    // To look again would only make the caller wait twice.
    throw;
  } catch (const Error& refusal) {
    std::optional<Subject> queued;
    try {
      queued = queued_before(call, queues);
    } catch (const store::Unreachable&) {
      // Only a refusal that says to try again holds without a look at the database.
      if (refusal.kind() != Error::Kind::unavailable) {
        throw;
      }
    }
    if (!queued) {
      throw;
    }
    return acknowledge(*queued);
  }
  const std::optional<Subject> queued =
      response.status < kFirstRefusal ? std::nullopt : queued_before(call, queues);
  return queued ? acknowledge(*queued) : std::move(response);
}

}  // namespace corq::api
