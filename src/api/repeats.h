#pragma once

#include <functional>

#include "api/call.h"
#include "model/trial.h"

namespace corq::api {

/// What a route can queue.
enum class Queues { job, experiment, either };

/// The answer of `take`, unless that turns away a request that has been queued before under its
/// `Idempotency-Key`. The loop knows the repeats that reach it, but what let the first one through
/// may have changed: the room on the disk, a team, a template or the config.
net::Response take_once(const Call& call, Queues queues, const std::function<net::Response()>& take,
                        const std::function<net::Response(Subject)>& acknowledge);

}  // namespace corq::api
