#pragma once

#include "api/call.h"

namespace corq::api {

net::Response search_logs(const Call& call);

}  // namespace corq::api
