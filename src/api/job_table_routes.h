#pragma once

#include "api/call.h"

/// The part of `GET /jobs` that searches, sorts and counts.
namespace corq::api {

nlohmann::ordered_json show_listing(const std::vector<Job>& jobs);

/// Whether a listing is for `list_job_table`.
bool asks_for_table(const spec::Value& query);
net::Response list_job_table(const Call& call);

}  // namespace corq::api
