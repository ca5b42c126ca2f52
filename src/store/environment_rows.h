#pragma once

#include <string>

#include "model/units.h"
#include "store/database.h"

namespace corq::store {

/// What the job has inherited from its submitter.
std::string select_environment(Database& database, JobId id);

}  // namespace corq::store
