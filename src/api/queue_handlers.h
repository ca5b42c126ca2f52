#pragma once

#include "api/call.h"

namespace corq::api {

// job_table_routes.cpp

nlohmann::ordered_json show_listing(const std::vector<Job>& jobs);

/// Whether a listing is searched, sorted or counted, and so is for `list_job_table`.
bool asks_for_table(const spec::Value& query);
net::Response list_job_table(const Call& call);
net::Response count_jobs(const Call& call);
net::Response list_job_ids(const Call& call);

// bulk_routes.cpp, beside `cancel_jobs`
net::Response pause_jobs(const Call& call);
net::Response resume_jobs(const Call& call);
net::Response retry_jobs(const Call& call);
net::Response approve_jobs(const Call& call);
net::Response prioritise_jobs(const Call& call);

}  // namespace corq::api
