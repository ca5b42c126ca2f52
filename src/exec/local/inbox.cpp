#include "exec/local/inbox.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "exec/routine/scripts.h"
#include "os/files.h"
#include "os/machine.h"

namespace corq::exec {
namespace {

/// A pipe holds no more, unless the job has enlarged it.
constexpr std::size_t kPipeSize = 65536;

void make_container_folder(const std::string& folder) {
  constexpr mode_t kForAll = 0755;
  os::make_directories(folder);
  os::checked(chmod(folder.c_str(), kForAll), "cannot open up " + folder);
  const os::Fd script = os::open_file(folder + "/corq", O_WRONLY | O_CREAT | O_TRUNC);
  os::write_all(script.get(), kCommandScript);
  os::checked(fchmod(script.get(), kForAll), "cannot open up " + folder);
}

}  // namespace

void make_inbox(const Assignment& assignment) {
  const std::string& path = assignment.inbox;
  if (assignment.container) {
    make_container_folder(os::parent_of(path));
  }
  // `Inbox` decides whether the job can do without it.
  if (mkfifo(path.c_str(), S_IRUSR | S_IWUSR) == 0 && assignment.account) {
    std::ignore = lchown(path.c_str(), assignment.account->uid, assignment.account->gid);
  }
}

Inbox::Inbox(const Assignment& assignment)
    : agenda_(assignment.agenda),
      // As a writer too, or it would end whenever the last of the job's writers has closed it.
      pipe_(open(assignment.inbox.c_str(), O_RDWR | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC)),
      sieve_(assignment.report_key),
      curves_(assignment.curves_path, /*continues=*/false) {
  if (!pipe_ && agenda_.has_runner) {
    throw os::last_error("cannot make the named pipe " + assignment.inbox);
  }
}

void Inbox::read() {
  std::array<char, kPipeSize> buffer;
  const ssize_t count = ::read(fd(), buffer.data(), buffer.size());
  std::string_view rest(buffer.data(), count > 0 ? static_cast<std::size_t>(count) : 0);
  const std::size_t steps_before = journal_.findings.steps.size();
  const std::size_t rungs_before = journal_.findings.rungs.size();
  while (!rest.empty()) {
    const std::string_view line = rest.substr(0, std::min(rest.find('\n'), rest.size()) + 1);
    rest.remove_prefix(line.size());
    if (const std::optional<std::string> note = sieve_.take(line).note) {
      journal_.take(*note, os::wall_now(), agenda_, &curves_);
      news_at_ = news_at_.value_or(quiet_until_);
    }
  }
  curves_.flush();
  if (journal_.findings.steps.size() > steps_before) {
    step_began_ = Clock::now();
  }
  if (journal_.findings.rungs.size() > rungs_before) {
    news_at_ = Clock::now();
  }
}

const Findings& Inbox::take_news(Clock::time_point now) {
  news_at_.reset();
  quiet_until_ = now + kFindingsPeriod;
  return journal_.findings;
}

std::optional<Inbox::Clock::time_point> Inbox::deadline() const {
  const Step* step = running_step();
  if (step == nullptr || !step->time_limit) {
    return std::nullopt;
  }
  return step_began_ + *step->time_limit;
}

Ending Inbox::close(Ending ending, ReplicaStatus& status) {
  read();
  ending = journal_.close(std::move(ending), agenda_);
  if (journal_.findings != *status.findings) {
    status.findings.edit() = journal_.findings;
  }
  return ending;
}

}  // namespace corq::exec
