#pragma once

#include "api/call.h"

namespace corq::api {

/// Takes options and files as a person wrote them, be they a job's or an experiment's.
net::Response submit_written(const Call& call);

}  // namespace corq::api
