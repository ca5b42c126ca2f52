#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "store/job_selection.h"
#include "store/reader.h"

/// Jobs as a table shows them: searched, sorted and counted. Unlike a page of `Reader::list`, each
/// of these costs as much as there are jobs in the selected states.
namespace corq::store {

struct Window {
  std::int64_t offset = 0;
  std::int64_t limit = 0;
};

struct JobTable {
  std::vector<Job> jobs;  ///< Without their history. Fewer than the limit if they `fill_a_page`.
  std::int64_t total = 0;
};

JobTable read_table(Reader& reader, const JobSelection& selection, const JobOrder& order,
                    Window window, Time now);

Tally read_counts(Reader& reader, const JobSelection& selection);

/// Each state's in rising order. Throws if there are more than `most` in all.
std::map<JobState, std::vector<JobId>> read_ids(Reader& reader, const JobSelection& selection,
                                                std::int64_t most);

/// The users whose jobs are among these.
std::set<std::string> read_owners(Reader& reader, const std::vector<JobId>& ids);

}  // namespace corq::store
