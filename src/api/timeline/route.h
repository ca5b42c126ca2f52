#pragma once

#include "api/call.h"

namespace corq::api {

net::Response get_timeline(const Call& call);

}  // namespace corq::api
