#include "store/experiment_search.h"

#include <fmt/core.h>

#include <algorithm>

#include "os/files.h"
#include "spec/folding.h"
#include "store/columns.h"

namespace corq::store {
namespace {

struct Listed {
  ExperimentId id{};
  std::string user;
  std::string name;
  std::string team;
  std::optional<Time> finished_at;

  bool passes(const JobFilter& filter) const {
    const bool is_too_old = filter.since && finished_at && finished_at < filter.since;
    return !is_too_old && filter.user.value_or(user) == user &&
           filter.name.value_or(name) == name && filter.team.value_or(team) == team;
  }

  bool has_all(const std::vector<std::string>& words) const {
    const std::string text =
        spec::folded(fmt::format("{} {} {} {}", name_of(id), name, user, team));
    return std::ranges::all_of(
        words, [&](const std::string& word) { return text.find(word) != std::string::npos; });
  }
};

}  // namespace

std::vector<ExperimentId> search_experiments(Database& database, const JobFilter& filter,
                                             const std::string& search) {
  const std::vector<std::string> words = os::split(spec::folded(search), ' ');
  Query rows = database.query(
      fmt::format(R"(SELECT id, "user", name, team, finished_at FROM experiments {} ORDER BY id)",
                  filter.states.empty() ? "" : "WHERE finished_at IS NULL"));
  std::vector<ExperimentId> ids;
  while (rows.step()) {
    Listed listed{ExperimentId{rows.number()}};
    read_all(rows, listed.user, listed.name, listed.team, listed.finished_at);
    if (listed.passes(filter) && listed.has_all(words)) {
      ids.push_back(listed.id);
    }
  }
  return ids;
}

}  // namespace corq::store
