#pragma once

#include "api/call.h"

namespace corq::api {

// node_routes.cpp
net::Response get_node(const Call& call);
net::Response get_cluster(const Call& call);

}  // namespace corq::api
