#pragma once

#include <optional>
#include <string>
#include <utility>

#include "model/job.h"
#include "store/database.h"

namespace corq::store {

/// The job that was submitted with this key, and the digest of that request.
std::optional<std::pair<JobId, std::string>> select_job_request(Database& database,
                                                                const std::string& user,
                                                                const std::string& key);

}  // namespace corq::store
