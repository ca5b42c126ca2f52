#include "store/reader.h"

#include <algorithm>
#include <limits>
#include <set>
#include <thread>

#include "model/batch.h"
#include "store/columns.h"
#include "store/errors.h"
#include "store/experiment_rows.h"
#include "store/job_pages.h"
#include "store/job_rows.h"
#include "store/pruned_ids.h"

namespace corq::store {
namespace {

/// So that a restart of the database does not end `corq wait`. Once it is over, reads fail at once.
constexpr auto kRestartPatience = std::chrono::seconds(5);
constexpr auto kOneOutage = std::chrono::seconds(30);
constexpr auto kPauseWhileAway = std::chrono::milliseconds(100);

constexpr IdRange kAllIds{JobId{1}, JobId{std::numeric_limits<std::int64_t>::max() - 1}};

/// Where the ids of a page may lie.
IdRange bounds_of(const Page& page, IdRange all) {
  if (page.after && page.newest_first) {
    all.last = std::min(all.last, JobId{number_of(*page.after) - 1});
  } else if (page.after) {
    all.first = JobId{
        std::max(number_of(all.first) - 1, std::min(number_of(*page.after), number_of(all.last))) +
        1};
  }
  return all;
}

/// The ids of one page, among the rows that `sql` and `state` leave. It ends in WHERE or AND.
std::vector<JobId> select_ids(Database& database, std::string sql, IdRange bounds,
                              std::optional<JobState> state, const JobFilter& filter,
                              const Page& page) {
  sql += " id BETWEEN ? AND ?";
  sql += state ? " AND state = ?" : "";
  sql += filter.since ? " AND (finished_at IS NULL OR finished_at >= ?)" : "";
  sql += filter.user ? R"( AND "user" = ?)" : "";
  sql += filter.name ? " AND name = ?" : "";
  sql += filter.team ? " AND team = ?" : "";
  sql += page.newest_first ? " ORDER BY id DESC LIMIT ?" : " ORDER BY id LIMIT ?";

  Query rows = database.query(sql);
  const auto bind_if_set = [&](const auto& value) {
    if (value) {
      bind_value(rows, *value);
    }
  };
  bind_all(rows, bounds.first, bounds.last);
  bind_if_set(state);
  bind_if_set(filter.since);
  bind_if_set(filter.user);
  bind_if_set(filter.name);
  bind_if_set(filter.team);
  bind_value(rows, page.limit);
  std::vector<JobId> ids;
  while (rows.step()) {
    ids.push_back(JobId{rows.number()});
  }
  return ids;
}

IdRange jobs_of(Database& database, std::optional<ExperimentId> id) {
  if (!id) {
    return kAllIds;
  }
  const std::optional<Experiment> experiment = select_experiment(database, *id);
  if (!experiment) {
    throw missing(database, Subject::of(*id));
  }
  return {experiment->first_job, experiment->job_at(experiment->size - 1)};
}

std::optional<Experiment> select_with_best(Database& database, ExperimentId id) {
  std::optional<Experiment> experiment = select_experiment(database, id);
  if (experiment) {
    experiment->best = select_best(database, *experiment);
  }
  return experiment;
}

template <typename Id>
auto find_or_throw(Reader& reader, Id id) {
  auto found = reader.find(id);
  if (!found) {
    throw missing(reader, Subject::of(id));
  }
  return std::move(*found);
}

constexpr std::size_t kMostTextInAPage = std::size_t{2} << 20U;

std::size_t size_of(const std::vector<std::string>& words) {
  std::size_t size = 0;
  for (const std::string& word : words) {
    size += sizeof(std::string) + word.size();
  }
  return size;
}

/// Of the parts that a user can make long.
std::size_t text_in(const JobSpec& spec) {
  std::size_t size =
      size_of(spec.command) + spec.workdir.size() + spec.output.size() + spec.snapshot_dir.size();
  size += spec.batch ? spec.batch->script.size() : 0;
  for (const Role& role : spec.roles) {
    size += size_of(role.command);
  }
  for (const auto* texts : {&spec.env, &spec.trial->params}) {
    for (const auto& [name, value] : *texts) {
      size += name.size() + value.size();
    }
  }
  for (const auto* steps : {&spec.routine->pre, &spec.routine->tasks, &spec.routine->post}) {
    for (const Step& step : *steps) {
      size += size_of(step.command);
    }
  }
  return size;
}

}  // namespace

std::vector<JobId> select_page_ids(Database& database, const JobFilter& filter, const Page& page) {
  // Each state is one run of the index, already in order, so a page costs the same in any queue.
  std::set<JobId> found;
  const IdRange bounds = bounds_of(page, jobs_of(database, filter.experiment));
  const auto add = [&](std::optional<JobState> state) {
    const char* const sql =
        page.has_started_only
            ? "SELECT id FROM jobs WHERE EXISTS (SELECT 1 FROM attempts WHERE job_id = id) AND"
            : "SELECT id FROM jobs WHERE";
    const std::vector<JobId> ids = select_ids(database, sql, bounds, state, filter, page);
    found.insert(ids.begin(), ids.end());
  };
  std::ranges::for_each(filter.states, add);
  if (filter.states.empty()) {
    add(std::nullopt);
  }
  std::vector<JobId> ids(found.begin(), found.end());
  if (page.newest_first) {
    std::ranges::reverse(ids);
  }
  ids.resize(std::min(ids.size(), page.limit));
  return ids;
}

std::vector<Job> select_first_jobs(Database& database, const std::vector<JobId>& ids) {
  std::vector<Job> jobs;
  jobs.reserve(ids.size());
  std::size_t size = 0;
  select_jobs(database, ids, History::left_out, [&](Job job) {
    size += text_in(jobs.emplace_back(std::move(job)).spec);
    return size <= kMostTextInAPage;
  });
  return jobs;
}

bool fill_a_page(const std::vector<Job>& jobs) {
  std::size_t size = 0;
  for (const Job& job : jobs) {
    size += text_in(job.spec);
  }
  return size > kMostTextInAPage;
}

/// Borrows a connection.
class Reader::Lease {
 public:
  explicit Lease(Reader& reader) : reader_(reader) {
    std::unique_lock lock(reader_.mutex_);
    reader_.returned_.wait(lock, [this] { return reader_.lent_ < kMostConnections; });
    if (reader_.idle_.empty()) {
      database_ = std::make_unique<Database>(reader_.address_, Database::Access::read);
    } else {
      database_ = std::move(reader_.idle_.back());
      reader_.idle_.pop_back();
    }
    ++reader_.lent_;
  }

  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;

  ~Lease() {
    const std::lock_guard lock(reader_.mutex_);
    reader_.idle_.push_back(std::move(database_));
    --reader_.lent_;
    reader_.returned_.notify_all();
  }

  Database& operator*() const { return *database_; }

 private:
  Reader& reader_;
  std::unique_ptr<Database> database_;
};

void Reader::read(const std::function<void(Database&)>& look) {
  while (true) {
    try {
      const Lease database(*this);
      const Transaction snapshot(*database, Database::Access::read);
      look(*database);
      give_up_at_ = kNever;
      return;
    } catch (const Unreachable&) {
      const Clock::time_point now = Clock::now();
      // If nobody has read for a while, this may well be another outage.
      if (failed_at_.exchange(now) + kOneOutage < now || give_up_at_.load() == kNever) {
        give_up_at_ = now + kRestartPatience;
      }
      if (now >= give_up_at_.load()) {
        throw;
      }
    }
    std::this_thread::sleep_for(kPauseWhileAway);
  }
}

std::optional<Job> Reader::find(JobId id) {
  std::optional<Job> found;
  read([&](Database& database) {
    select_jobs(database, {id}, History::included, [&](Job job) {
      found = std::move(job);
      return true;
    });
  });
  return found;
}

std::vector<Job> Reader::list(const JobFilter& filter, const Page& page) {
  std::vector<Job> jobs;
  read([&](Database& database) {
    jobs = select_first_jobs(database, select_page_ids(database, filter, page));
  });
  return jobs;
}

std::optional<Experiment> Reader::find(ExperimentId id) {
  std::optional<Experiment> found;
  read([&](Database& database) { found = select_with_best(database, id); });
  return found;
}

std::vector<Experiment> Reader::list_experiments(const JobFilter& filter, const Page& page) {
  const char* const sql = filter.states.empty()
                              ? "SELECT id FROM experiments WHERE"
                              : "SELECT id FROM experiments WHERE finished_at IS NULL AND";
  std::vector<Experiment> experiments;
  read([&](Database& database) {
    experiments.clear();
    for (const JobId id :
         select_ids(database, sql, bounds_of(page, kAllIds), std::nullopt, filter, page)) {
      experiments.push_back(select_with_best(database, ExperimentId{number_of(id)}).value());
    }
  });
  return experiments;
}

std::shared_ptr<const Blueprint> Reader::blueprint(ExperimentId id) {
  std::shared_ptr<const Blueprint> found;
  read([&](Database& database) { found = select_blueprint(database, id); });
  return found;
}

Job Reader::get(JobId id) {
  return find_or_throw(*this, id);
}

Experiment Reader::get(ExperimentId id) {
  return find_or_throw(*this, id);
}

void Reader::require(Subject subject) {
  if (subject.is_experiment) {
    get(subject.experiment());
  } else {
    get(subject.job());
  }
}

std::optional<PostedResult> Reader::find_posted(const std::string& user, const std::string& id) {
  std::optional<PostedResult> found;
  read([&](Database& database) { found = select_posted(database, user, id); });
  return found;
}

}  // namespace corq::store
