#include "monitor/retention/pruning.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <thread>

#include "model/format.h"
#include "model/plural.h"
#include "monitor/retention/log_folder.h"
#include "monitor/sample_history.h"
#include "os/log.h"
#include "store/long_read.h"
#include "store/old_rows.h"
#include "store/pruned_ids.h"

namespace corq::monitor {
namespace {

using Clock = std::chrono::steady_clock;
using store::Database;

/// Each may have a megabyte.
constexpr std::size_t kEnvironmentsAtATime = 32;

constexpr Clock::duration kLongestPause = std::chrono::milliseconds(100);

/// Logs and samples are of no use without their job.
std::optional<Duration> shorter(std::optional<Duration> one, std::optional<Duration> other) {
  return one && other ? std::min(one, other) : std::max(one, other);
}

}  // namespace

std::optional<Time> Pruning::run() {
  const Clock::time_point began = Clock::now();
  const spec::RetentionConfig& ages = setting_.ages;
  // Each goes on whatever became of the last, since on a full disk only files can be removed.
  attempt([&] { note_ids(); });
  if (const std::optional<Duration> age = shorter(ages.jobs, ages.logs)) {
    attempt([&] { prune_logs(*age); });
  }
  if (const std::optional<Duration> age = shorter(ages.jobs, ages.samples)) {
    attempt([&] { prune_job_samples(*age); });
  }
  if (ages.samples) {
    attempt([&] { prune_node_samples(*ages.samples); });
  }
  if (ages.jobs) {
    attempt([&] { prune_rows(*ages.jobs); });
  }
  if (const std::string done = summary(); !done.empty()) {
    os::log::info(fmt::format("pruned {} in {}", done,
                              format_duration(std::chrono::ceil<Duration>(Clock::now() - began))));
  }
  return next_due_;
}

void Pruning::attempt(const std::function<void()>& step) {
  try {
    if (!stop_.stop_requested()) {
      step();
    }
  } catch (const std::exception& error) {
    os::log::warn(fmt::format("pruning failed, and will be tried again: {}", error.what()));
    expect(now_);
  }
}

void Pruning::note_ids() {
  setting_.reader.read([&](Database& database) { last_id_ = store::last_job_id(database); });
  note_last_id(setting_.home, last_id_);
}

void Pruning::prune_logs(Duration age) {
  const LogFolder folder(setting_.home);
  // One file that cannot be removed must not keep all the later ones.
  std::exception_ptr failure;
  const auto remove = [&](const Jobs& jobs) {
    for (const JobId job : jobs) {
      try {
        files_ += folder.remove(job);
      } catch (const std::runtime_error&) {
        failure = std::current_exception();
      }
    }
  };
  for_old(folder.jobs(), age, std::bind_front(&LogFolder::last_written, &folder), remove);
  if (failure) {
    std::rethrow_exception(failure);
  }
}

void Pruning::prune_job_samples(Duration age) {
  std::map<JobId, Time> sampled;
  setting_.history.edit([&](store::SampleFile& file) { sampled = file.last_samples(); });
  Jobs ids;
  for (const auto& [id, last] : sampled) {
    ids.push_back(id);
  }
  const auto drop = [&](const Jobs& jobs) {
    setting_.history.edit([&](store::SampleFile& file) {
      // A job may have been retried since it was found old, and its new samples stay.
      file.drop_jobs(jobs, now_);
      sampled_jobs_ += std::ssize(jobs);
    });
  };
  const auto last_sampled = [&](JobId id) { return sampled.at(id); };
  for_old(ids, age, last_sampled, drop);
}

void Pruning::prune_node_samples(Duration age) {
  setting_.history.edit([&](store::SampleFile& file) {
    sampled_nodes_ = file.trim_nodes(now_ - age);
    if (const std::optional<Time> oldest = file.oldest_of_nodes()) {
      expect(*oldest + age);
    }
  });
}

void Pruning::prune_rows(Duration age) {
  const Time cutoff = now_ - age;
  prune_jobs(cutoff);
  prune_experiments(cutoff);
  if (stop_.stop_requested()) {
    return;
  }
  prune_environments();
  prune_journal(cutoff);
  store::read_in_turn(setting_.reader, [&](Database& database) {
    if (const std::optional<Time> end = store::select_first_end_after(database, cutoff)) {
      expect(*end + age);
    }
  });
}

void Pruning::prune_jobs(Time cutoff) {
  std::vector<IdRange> ranges;
  store::read_in_turn(setting_.reader, [&](Database& database) {
    ranges = store::select_old_ranges(database, cutoff);
  });
  for (const IdRange range : ranges) {
    if (stop_.stop_requested()) {
      return;
    }
    // A batch counts as a change even if it deletes nothing, and would bring on round after round.
    Jobs old;
    setting_.reader.read(
        [&](Database& database) { old = store::select_old_jobs(database, range, cutoff); });
    if (!old.empty()) {
      // A commit that is in doubt may be written again after `save` has given up.
      const auto count = std::make_shared<std::int64_t>();
      save([=](Database& database) { *count = store::delete_old_jobs(database, range, cutoff); });
      jobs_ += *count;
    }
  }
}

void Pruning::prune_experiments(Time cutoff) {
  std::vector<ExperimentId> ids;
  store::read_in_turn(setting_.reader, [&](Database& database) {
    ids = store::select_old_experiments(database, cutoff);
  });
  for (const ExperimentId id : ids) {
    for (bool has_more = true; has_more && !stop_.stop_requested();) {
      const auto part = std::make_shared<store::DeletedPart>();
      save([=](Database& database) { *part = store::delete_part_of(database, id, cutoff); });
      jobs_ += part->jobs;
      experiments_ += part->is_last ? 1 : 0;
      has_more = part->jobs > 0 && !part->is_last;
    }
  }
}

void Pruning::prune_environments() {
  store::UnusedEnvironments unused;
  store::read_in_turn(setting_.reader, [&](Database& database) {
    unused = store::select_unused_environments(database);
  });
  while (!unused.ids.empty() && !stop_.stop_requested()) {
    store::UnusedEnvironments some{.up_to = unused.up_to};
    for (; !unused.ids.empty() && some.ids.size() < kEnvironmentsAtATime; unused.ids.pop_back()) {
      some.ids.push_back(unused.ids.back());
    }
    save([some](Database& database) { store::delete_environments(database, some); });
  }
}

void Pruning::prune_journal(Time cutoff) {
  for (std::int64_t after = 0; !stop_.stop_requested();) {
    std::vector<std::int64_t> ids;
    store::read_in_turn(setting_.reader, [&](Database& database) {
      ids = store::select_old_occurrences(database, after, cutoff);
    });
    if (ids.empty()) {
      return;
    }
    save([ids](Database& database) { store::delete_occurrences(database, ids); });
    after = ids.back();
  }
}

void Pruning::for_old(const Jobs& jobs, Duration age,
                      const std::function<Time(JobId)>& last_written,
                      const std::function<void(const Jobs&)>& drop) {
  // Nothing is known of ids that this database has not given out.
  const auto end = std::ranges::upper_bound(jobs, last_id_);
  for (auto next = jobs.begin(); next != end && !stop_.stop_requested();) {
    const IdRange range{*next, JobId{number_of(*next) + store::kIdsInAPruning - 1}};
    std::map<JobId, std::optional<Time>> rests;
    setting_.reader.read(
        [&](Database& database) { rests = store::select_rest_times(database, range); });
    Jobs old;
    for (; next != end && *next <= range.last; ++next) {
      const std::optional<Time> rest =
          rests.contains(*next) ? rests.at(*next) : std::optional(last_written(*next));
      if (rest && *rest + age <= now_) {
        old.push_back(*next);
      } else if (rest) {
        expect(*rest + age);
      }
    }
    if (!old.empty()) {
      drop(old);
    }
  }
}

void Pruning::save(store::Writing deletion) const {
  const Clock::time_point began = Clock::now();
  setting_.save(std::move(deletion));
  std::this_thread::sleep_for(std::min(Clock::now() - began, kLongestPause));
}

void Pruning::expect(Time due) {
  next_due_ = std::min(next_due_.value_or(due), due);
}

std::string Pruning::summary() const {
  std::string text;
  const auto add = [&](std::string_view before, std::int64_t count, std::string_view noun) {
    if (count > 0) {
      text += fmt::format("{}{}{}", text.empty() ? "" : ", ", before, format_count(count, noun));
    }
  };
  add("", jobs_, "job");
  add("", experiments_, "experiment");
  add("", files_, "log file");
  add("samples of ", sampled_jobs_, "job");
  add("samples of ", sampled_nodes_, "node");
  return text;
}

}  // namespace corq::monitor
