#pragma once

#include "api/call.h"

namespace corq::api {

// session_routes.cpp
net::Response create_sign_in_link(const Call& call);
net::Response sign_in(const Call& call);
net::Response sign_out(const Call& call);

// change_feed_route.cpp
net::Response watch_changes(const Call& call);

}  // namespace corq::api
