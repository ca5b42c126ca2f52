#include "app/seat.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <utility>

#include "app/home_database.h"
#include "model/advice.h"
#include "os/files.h"
#include "os/machine.h"

namespace corq::app {
namespace {

using namespace std::chrono_literals;

/// A server that was just killed takes a moment to let go of its locks.
constexpr auto kLockPatience = 500ms;
constexpr auto kStandbyPause = 500ms;

store::Occupied home_in_use(const os::Home& home) {
  const std::string note = os::try_read_file(home.server_lock()).value_or("");
  return store::Occupied(fmt::format(
      "a server is already running in {} (on {}); stop it with `corq server stop`, or set "
      "CORQ_HOME to another folder",
      home.folder(), note.substr(0, note.find('\n'))));
}

/// From here, jobs that run on another machine with this home on NFS would look lost, and run
/// twice.
void refuse_if_busy_elsewhere(const os::Home& home, const os::FileLock& lock) {
  const std::string note = lock.last_note();
  const std::string host = note.substr(0, note.find(','));
  const bool is_this_machine =
      note.empty() || host == os::host_name() || note.find(os::boot_id()) != std::string::npos;
  if (!is_this_machine && !os::list_directory(home.supervisors()).empty()) {
    throw store::Occupied(
        fmt::format("{} has jobs that were started on {}; set CORQ_HOME to a folder of this "
                    "machine's own, or, if that is this machine's old name, delete {}",
                    home.folder(), host, home.server_lock()));
  }
}

Seat take(const os::Home& home, const ConfigSource& read_config,
          std::chrono::milliseconds patience) {
  std::optional<os::FileLock> lock = os::FileLock::acquire(home.server_lock(), patience);
  if (!lock) {
    throw home_in_use(home);
  }
  refuse_if_busy_elsewhere(home, *lock);
  lock->sign(fmt::format("{}, pid {}\n{}\n", os::host_name(), getpid(), os::boot_id()));
  Seat seat{.lock = std::move(*lock), .config = read_config()};
  seat.database = database_of(home, seat.config);
  seat.store = open_store(home, seat.database, seat.config.kubernetes.has_value(), patience);
  return seat;
}

/// Between tries a standby holds nothing, so commands in its home never wait for it in vain.
Seat try_as_standby(const os::Home& home, const ConfigSource& read_config) {
  if (os::FileLock::is_held(home.server_lock())) {
    throw home_in_use(home);
  }
  std::optional<os::FileLock> turn = os::FileLock::acquire(home.start_lock(), 0ms);
  if (!turn) {
    throw store::Occupied("a command is starting a server in " + home.folder());
  }
  Seat seat = take(home, read_config, 0ms);
  seat.turn = std::move(turn);
  return seat;
}

/// A config that is being saved may be empty or broken, which must not end a standby's watch or
/// turn it into a server of another database.
spec::Config config_for_takeover(const ConfigSource& read_config, const spec::Config& first) {
  spec::Config config;
  try {
    config = read_config();
  } catch (const std::runtime_error& error) {
    throw store::Occupied(error.what());
  }
  if (first.database && !config.database) {
    throw store::Occupied("the config no longer names a database");
  }
  return config;
}

}  // namespace

Seat take_seat(const os::Home& home, const ConfigSource& read_config) {
  return take(home, read_config, kLockPatience);
}

void stand_by(const os::Home& home, const ConfigSource& read_config, int stop_fd,
              const std::function<void()>& on_waiting, const std::function<void(Seat)>& serve) {
  // A bad config is told now, and not when this server is needed.
  const spec::Config first = read_config();
  const ConfigSource read_again = [&] { return config_for_takeover(read_config, first); };
  std::string last_obstacle;
  do {
    std::string obstacle;
    try {
      serve(try_as_standby(home, read_again));
      return;
    } catch (const store::Occupied& error) {
      // Its advice is for a server that gives up.
      obstacle = split_off_advice(error.what()).cause;
    } catch (const store::Unreachable& error) {
      obstacle = error.what();
    }
    if (obstacle != last_obstacle) {
      // The log is the running server's, which may rotate it at any time.
      std::fputs(fmt::format("corq: standing by: {}\n", obstacle).c_str(), stderr);
    }
    if (std::exchange(last_obstacle, obstacle).empty()) {
      on_waiting();
    }
  } while (!os::wait_readable({stop_fd}, kStandbyPause));
}

}  // namespace corq::app
