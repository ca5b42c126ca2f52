#pragma once

#include <memory>

#include "api/call.h"
#include "api/router.h"
#include "control/witness.h"

namespace corq::api {

/// While the result lives, what the call changes goes into the audit log. Null for a route that
/// changes nothing, or that only agents use.
std::unique_ptr<control::Witness> audit(const Route& route, const Call& call);

/// The same for a route that learns only by itself who the caller is.
std::unique_ptr<control::Witness> audit_as(const char* action, const Call& call);

/// For a request that saves nothing by itself. It goes through even if the log cannot be written.
void audit_now(const Call& call);

}  // namespace corq::api
