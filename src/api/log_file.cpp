#include "api/log_file.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "model/error.h"
#include "os/digest.h"
#include "os/home.h"
#include "os/machine.h"

namespace corq::api {
namespace {

const ReplicaStatus& status_of(const Job& job, ReplicaKey key) {
  const auto id = number_of(job.id);
  if (job.attempts.empty()) {
    throw not_found(fmt::format("job {} has not started, so it has no output", id));
  }
  if (key.attempt > std::ssize(job.attempts)) {
    throw not_found(fmt::format("job {} has no attempt {}; its last is {}", id, key.attempt,
                                job.attempts.size()));
  }
  const std::vector<Replica>& replicas =
      job.attempts[static_cast<std::size_t>(key.attempt - 1)].replicas;
  if (key.rank >= std::ssize(replicas)) {
    throw not_found(
        fmt::format("job {} has no replica {}; its last is {}", id, key.rank, replicas.size() - 1));
  }
  return replicas[static_cast<std::size_t>(key.rank)].status;
}

bool is_among_logs(const std::string& path, const ServerInfo& server) {
  return os::parent_of(path) == os::Home(server.home, server.config_path).logs();
}

/// A file that a user chose is opened with that user's rights, whoever asks for it.
bool needs_owners_rights(const std::string& path, const std::string& owner,
                         const ServerInfo& server) {
  return !is_among_logs(path, server) && geteuid() == 0 && owner != server.user;
}

bool may_be_pruned(const std::string& path, const Backend& backend) {
  const spec::RetentionConfig& ages = backend.config.retention;
  return (ages.logs || ages.jobs) && is_among_logs(path, backend.server) && !os::exists(path);
}

}  // namespace

LogFile::LogFile(const Backend& backend, ReplicaKey key) : backend_(backend), key_(key) {
  refresh();
  is_opened_as_owner_ = needs_owners_rights(span_.path, owner_, backend_.server);
  try {
    file_ = os::open_to_read_as(
        is_opened_as_owner_ ? std::optional(os::account_of(owner_)) : std::nullopt, span_.path);
  } catch (const std::runtime_error& error) {
    throw not_found(fmt::format("the output of job {} is gone: {}", number_of(key.job),
                                may_be_pruned(span_.path, backend_)
                                    ? "it may have been pruned by the config's retention"
                                    : error.what()));
  }
  if (!span_.fingerprint.empty() &&
      os::fingerprint(file_.get(), span_.begin, span_.end.value_or(0)) != span_.fingerprint) {
    throw not_found(fmt::format("the output of job {} is gone: {} has been replaced",
                                number_of(key.job), span_.path));
  }
}

void LogFile::refresh() {
  const Job job = backend_.reader.get(key_.job);
  const ReplicaStatus& status = status_of(job, key_);
  if (!status.log) {
    throw not_found(fmt::format("attempt {} of job {} has no output, since it has not run",
                                key_.attempt, number_of(key_.job)));
  }
  owner_ = job.user;
  span_ = *status.log;
  // A service's replica may run again for as long as its attempt lasts.
  const Attempt& attempt = job.attempts[static_cast<std::size_t>(key_.attempt - 1)];
  has_ended_ = job.spec.is_service ? attempt.finished_at.has_value() : status.ending.has_value();
}

std::int64_t LogFile::size() const {
  const std::int64_t whole = os::regular_file_size(file_.get()).value_or(0);
  const std::int64_t end = std::min(whole, span_.end.value_or(whole));
  return std::max<std::int64_t>(end - span_.begin, 0);
}

std::string LogFile::read(std::int64_t offset, std::int64_t count) const {
  const std::int64_t wanted = std::min(count, size() - offset);
  return wanted > 0 ? os::read_at(file_.get(), span_.begin + offset, wanted) : "";
}

}  // namespace corq::api
