#include "store/job_selection.h"

#include <fmt/core.h>

#include <algorithm>

#include "spec/folding.h"
#include "spec/job_gist.h"
#include "spec/sweep/expansion.h"
#include "store/columns.h"
#include "store/experiment_rows.h"
#include "store/pruned_ids.h"

namespace corq::store {
namespace {

/// PostgreSQL sends an answer whole, and gives each statement only so much time.
constexpr std::int64_t kIdsInAQuery = 10'000;

constexpr std::size_t kLongestSortText = 256;

bool is_in_spec(SortKey key) {
  return key == SortKey::name || key == SortKey::priority || key == SortKey::gpus;
}

/// Each once. None where that would be all, which spares the database an index that cannot help.
std::vector<JobState> states_of(const JobSelection& selection) {
  std::vector<JobState> states;
  std::ranges::copy_if(kStateOrder, std::back_inserter(states), [&](JobState state) {
    return std::ranges::count(selection.filter.states, state) > 0;
  });
  return states.size() == kStateOrder.size() ? std::vector<JobState>() : states;
}

/// The columns by which a job is searched.
struct Row {
  std::string user;
  std::string team;
  std::optional<std::int64_t> experiment;
  std::string spec;  ///< Empty for a job of an experiment that has not changed yet.
};

class Search {
 public:
  explicit Search(const std::string& text) : text_(spec::folded(text)) {}

  bool finds(JobId id, const Row& row, const spec::JobGist& gist) const {
    return text_.empty() || is_in(gist.name) || is_in(gist.command) || is_in(row.user) ||
           is_in(row.team) || text_ == std::to_string(number_of(id)) ||
           (row.experiment && text_ == name_of(ExperimentId{*row.experiment}));
  }

 private:
  bool is_in(const std::string& text) const {
    return !text.empty() && spec::folded(text).find(text_) != std::string::npos;
  }

  std::string text_;
};

/// Gives jobs their gists, from their specs or else from their experiments' blueprints.
class Gists {
 public:
  Gists(Database& database, bool needs_texts) : database_(database), needs_texts_(needs_texts) {}

  const spec::JobGist& of(JobId id, const Row& row) {
    if (!row.spec.empty()) {
      shared_by_ = nullptr;
      gist_ = spec::gist_in(row.spec);
      return gist_;
    }
    if (const ExperimentId owner{row.experiment.value()}; owner != experiment_.id) {
      shared_by_ = nullptr;
      blueprint_ = select_blueprint(database_, owner);
      experiment_ = select_experiment(database_, owner).value();
    }
    const std::int64_t number = number_of(id) - number_of(experiment_.first_job);
    const Stage& stage = blueprint_->stages.at(blueprint_->position_of(number).stage);
    if (&stage != shared_by_) {
      gist_ = spec::gist_of(spec::member_spec(*blueprint_, number, experiment_.id));
      shared_by_ = needs_texts_ && varies(stage.spec) ? nullptr : &stage;
    }
    return gist_;
  }

 private:
  static bool varies(const JobSpec& pattern) {
    const auto has_placeholder = [](const std::string& text) {
      return text.find("{{") != std::string::npos;
    };
    return has_placeholder(pattern.name) || std::ranges::any_of(pattern.command, has_placeholder) ||
           !pattern.roles.empty();
  }

  Database& database_;
  bool needs_texts_;
  Experiment experiment_;
  std::shared_ptr<const Blueprint> blueprint_;
  spec::JobGist gist_;
  const Stage* shared_by_ = nullptr;  ///< All of its jobs have `gist_`.
};

SortValue value_in(const spec::JobGist& gist, SortKey key) {
  if (key == SortKey::name) {
    // A table shows the command where there is no name.
    const std::string_view title = gist.name.empty() ? gist.command : gist.name;
    return spec::folded(title.substr(0, kLongestSortText));
  }
  return key == SortKey::gpus ? gist.gpus.value : std::int64_t{gist.priority};
}

std::optional<SortValue> read_sort_value(Query& query, SortKey key) {
  if (query.skip_null()) {
    return std::nullopt;
  }
  const bool is_text = key == SortKey::user || key == SortKey::team;
  return is_text ? SortValue(query.text()) : SortValue(query.number());
}

}  // namespace

bool needs_specs(const JobSelection& selection, SortKey key) {
  return !selection.search.empty() || selection.project || is_in_spec(key);
}

IdRange bounds_of(Database& database, const JobSelection& selection) {
  const std::optional<ExperimentId> id = selection.filter.experiment;
  if (!id) {
    return {JobId{1}, JobId{database.number("SELECT id FROM jobs ORDER BY id DESC LIMIT 1")}};
  }
  const std::optional<Experiment> experiment = select_experiment(database, *id);
  if (!experiment) {
    throw missing(database, Subject::of(*id));
  }
  return {experiment->first_job, experiment->job_at(experiment->size - 1)};
}

std::string selection_sql(const JobSelection& selection) {
  const JobFilter& filter = selection.filter;
  std::string sql = "FROM jobs WHERE id BETWEEN ? AND ?";
  if (const std::size_t count = states_of(selection).size(); count > 0) {
    sql += " AND state IN (?";
    for (std::size_t i = 1; i < count; ++i) {
      sql += ", ?";
    }
    sql += ')';
  }
  sql += filter.since ? " AND (finished_at IS NULL OR finished_at >= ?)" : "";
  sql += filter.user ? R"( AND "user" = ?)" : "";
  sql += filter.name ? " AND name = ?" : "";
  sql += filter.team ? " AND team = ?" : "";
  sql += selection.node ? " AND EXISTS (SELECT 1 FROM spans WHERE job_id = id AND node = ?)" : "";
  sql += selection.has_started_only ? " AND EXISTS (SELECT 1 FROM attempts WHERE job_id = id)" : "";
  return sql;
}

void bind_selection(Query& query, const JobSelection& selection, IdRange bounds) {
  const auto bind_if_set = [&](const auto& value) {
    if (value) {
      bind_value(query, *value);
    }
  };
  bind_all(query, bounds.first, bounds.last);
  for (const JobState state : states_of(selection)) {
    bind_value(query, state);
  }
  bind_if_set(selection.filter.since);
  bind_if_set(selection.filter.user);
  bind_if_set(selection.filter.name);
  bind_if_set(selection.filter.team);
  bind_if_set(selection.node);
}

std::string sort_sql(SortKey key) {
  switch (key) {
    case SortKey::user:
      return R"("user")";
    case SortKey::team:
      return "NULLIF(team, '')";
    case SortKey::submitted:
      return "submitted_at";
    case SortKey::started:
      return "started_at";
    case SortKey::run_time:
      return "coalesce(finished_at, ?) - started_at";
    default:
      return "id";
  }
}

void bind_sort(Query& query, SortKey key, Time now) {
  if (key == SortKey::run_time) {
    bind_value(query, now);
  }
}

void scan_jobs(Database& database, const JobSelection& selection, SortKey key, Time now,
               const std::function<void(Match)>& visit) {
  const bool reads_specs = needs_specs(selection, key);
  const std::string sql = fmt::format("SELECT id, state, {}{} {}", sort_sql(key),
                                      reads_specs ? R"(, "user", team, experiment_id, spec)" : "",
                                      selection_sql(selection));
  const Search search(selection.search);
  Gists gists(database, !selection.search.empty() || key == SortKey::name);

  const auto take = [&](Query& rows) {
    Match match;
    read_all(rows, match.id, match.state);
    match.value = read_sort_value(rows, key);
    if (key == SortKey::state) {
      match.value = std::ranges::find(kStateOrder, match.state) - kStateOrder.begin();
    }
    if (reads_specs) {
      Row row;
      read_all(rows, row.user, row.team, row.experiment, row.spec);
      const spec::JobGist& gist = gists.of(match.id, row);
      if ((selection.project && gist.project != *selection.project) ||
          !search.finds(match.id, row, gist)) {
        return;
      }
      if (is_in_spec(key)) {
        match.value = value_in(gist, key);
      }
    }
    visit(std::move(match));
  };

  const IdRange bounds = bounds_of(database, selection);
  const std::int64_t last = number_of(bounds.last);
  for (std::int64_t first = number_of(bounds.first); first <= last; first += kIdsInAQuery) {
    Query rows = database.query(sql);
    bind_sort(rows, key, now);
    bind_selection(rows, selection,
                   {JobId{first}, JobId{std::min(first + kIdsInAQuery - 1, last)}});
    while (rows.step()) {
      take(rows);
    }
  }
}

}  // namespace corq::store
