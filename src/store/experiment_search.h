#pragma once

#include <string>
#include <vector>

#include "model/job.h"
#include "store/database.h"

namespace corq::store {

/// All that pass the filter and have each word of `search` in their id, name, owner or team, in any
/// letter case. The oldest come first. With any `states`, they are the unfinished ones.
std::vector<ExperimentId> search_experiments(Database& database, const JobFilter& filter,
                                             const std::string& search);

}  // namespace corq::store
