#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "model/experiment.h"
#include "model/job.h"
#include "store/database.h"
#include "store/posted_rows.h"

namespace corq::store {

struct Page {
  std::size_t limit = 0;
  bool newest_first = false;
  std::optional<JobId> after;     ///< The last job, or experiment, of the page before.
  bool has_started_only = false;  ///< It leaves out the jobs that have had no attempt.
};

/// Whether the jobs have so much text that a page ends with them, whatever its limit.
bool fill_a_page(const std::vector<Job>& jobs);

/// Reads committed jobs for any thread, on connections that never hold up the writer.
class Reader {
 public:
  explicit Reader(std::string address) : address_(std::move(address)) {}

  std::optional<Job> find(JobId id);

  /// The jobs come without their history.
  std::vector<Job> list(const JobFilter& filter, const Page& page);

  /// Experiments come with their best trial. With any `states`, a list has the unfinished ones.
  std::optional<Experiment> find(ExperimentId id);
  std::vector<Experiment> list_experiments(const JobFilter& filter, const Page& page);
  std::shared_ptr<const Blueprint> blueprint(ExperimentId id);

  /// As `find`, but they throw for one that is not stored, and say if it may have been pruned.
  Job get(JobId id);
  Experiment get(ExperimentId id);
  void require(Subject subject);

  std::optional<PostedResult> find_posted(const std::string& user, const std::string& id);

  /// Runs `look` on one snapshot, and again if the database is away for a moment.
  void read(const std::function<void(Database&)>& look);

 private:
  class Lease;
  using Clock = std::chrono::steady_clock;
  static constexpr std::size_t kMostConnections = 4;
  static constexpr Clock::time_point kNever = Clock::time_point::max();

  std::string address_;
  std::atomic<Clock::time_point> give_up_at_ = kNever;
  std::atomic<Clock::time_point> failed_at_;
  std::mutex mutex_;
  std::condition_variable returned_;
  std::size_t lent_ = 0;
  std::vector<std::unique_ptr<Database>> idle_;
};

}  // namespace corq::store
