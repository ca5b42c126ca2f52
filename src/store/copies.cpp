#include "store/copies.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "os/files.h"
#include "store/columns.h"
#include "store/experiment_rows.h"
#include "store/pruned_ids.h"
#include "store/schema.h"
#include "store/sqlite.h"

namespace corq::store {

void check_whole(const std::string& path) {
  Database database(path, Access::read);
  refuse_if_unknown(database, path);
  Query report = database.query("PRAGMA quick_check(1)");
  report.step();
  if (const std::string fault = report.text(); fault != "ok") {
    // A heading may come first.
    throw Damaged(fmt::format("{} is damaged ({})", path, fault.substr(fault.rfind('\n') + 1)));
  }
}

void copy_database(const std::string& from, const std::string& to) {
  Database database(from, Access::read);
  refuse_if_unknown(database, from);
  // SQLite would let everybody read a file of its own making.
  os::open_file(to, O_WRONLY | O_CREAT | O_EXCL);
  try {
    run(database, "VACUUM INTO ?", to);
    os::sync_path(to);
  } catch (const std::runtime_error& error) {
    unlink(to.c_str());
    // SQLite's own message names the source, whichever of the two is at fault.
    throw std::runtime_error(fmt::format("cannot copy to {}: {}", to, error.what()));
  }
}

bool has_tables(const std::string& path) {
  // On opening an empty file SQLite deletes its write-ahead log, which may be all that is left.
  return os::exists(path) && !std::filesystem::is_empty(path) &&
         Database(path, Access::write).number("SELECT count(*) FROM sqlite_schema") > 0;
}

std::int64_t count_jobs(const std::string& path) {
  return Database(path, Access::read).number("SELECT count(*) FROM jobs");
}

LastIds last_ids_in(const std::string& path) {
  if (!has_tables(path)) {
    throw std::runtime_error(path + " has no tables");
  }
  Database database(path, Access::read);
  return {last_job_id(database), last_experiment_id(database)};
}

void skip_ids(const std::string& path, const LastIds& ids) {
  const LastIds own = last_ids_in(path);
  Database database(path, Access::write);
  Transaction transaction(database, Access::write);
  database.execute("DELETE FROM sqlite_sequence WHERE name IN ('jobs', 'experiments')");
  run(database, "INSERT INTO sqlite_sequence VALUES ('jobs', ?), ('experiments', ?)",
      std::max(own.job, ids.job), number_of(std::max(own.experiment, ids.experiment)));
  transaction.commit();
}

void make_one_file(const std::string& path) {
  Database(path, Access::write)
      .execute("PRAGMA wal_checkpoint(TRUNCATE); PRAGMA journal_mode = DELETE");
}

Time last_moment_in(Database& database) {
  return Time(
      Duration(database.number("SELECT max(max(submitted_at, coalesce(started_at, 0), "
                               "coalesce(finished_at, 0))) FROM jobs")));
}

std::string charged_gpu_type(Database& database, JobId job) {
  Query row = database.query(
      "SELECT gpu_type FROM spans WHERE job_id = ? AND gpus > 0 ORDER BY attempt DESC LIMIT 1");
  return bind_all(row, job).step() ? row.text() : "";
}

JobId last_sampled_job(const std::string& path) {
  try {
    return JobId{Database(path, Access::read).number("SELECT max(job) FROM tracks")};
  } catch (const std::runtime_error&) {
    return {};
  }
}

}  // namespace corq::store
