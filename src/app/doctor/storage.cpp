#include <fmt/core.h>
#include <linux/magic.h>
#include <sys/statfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "app/doctor/checks.h"
#include "app/home_database.h"
#include "model/advice.h"
#include "model/format.h"
#include "os/files.h"
#include "store/copies.h"
#include "store/errors.h"
#include "store/postgres/schema.h"
#include "store/sqlite.h"

namespace corq::app::doctor {
namespace {

constexpr Bytes kLeastRoom{16 << 20};
constexpr Bytes kComfortableRoom{1 << 30};

constexpr std::int64_t kLustreMagic = 0x0BD00BD0;
constexpr std::int64_t kGpfsMagic = 0x47504653;
constexpr auto kNetworkFileSystems =
    std::to_array<std::int64_t>({NFS_SUPER_MAGIC, CIFS_SUPER_MAGIC, SMB2_SUPER_MAGIC,
                                 CEPH_SUPER_MAGIC, kLustreMagic, kGpfsMagic});

std::string nearest_existing(std::string folder) {
  while (!os::exists(folder)) {
    folder = os::parent_of(folder);
  }
  return folder;
}

void check_room(const Topic& topic, const os::Home& home, const struct statfs& disk) {
  const Bytes room{static_cast<std::int64_t>(disk.f_bavail) * disk.f_frsize};
  const std::string text = fmt::format("{} has {} free", home.folder(), format_size(room));
  const std::string fix = "make room, as by deleting finished jobs' files in " + home.logs();
  if (disk.f_files > 0 && disk.f_ffree == 0) {
    topic.problem(home.folder() + " has no inodes left", fix);
  } else if (room < kLeastRoom) {
    topic.problem(text, fix);
  } else if (room < kComfortableRoom) {
    topic.warning(text, fix);
  } else {
    topic.ok(text);
  }
}

void check_sqlite(const Topic& topic, const os::Home& home) {
  refuse_if_database_is_lost(home);
  if (!store::has_tables(home.database())) {
    topic.ok("there is none yet");
    return;
  }
  store::check_whole(home.database());
  topic.ok(home.database() + " is whole");
}

void check_postgres(const Topic& topic, const std::string& url) {
  store::postgres::Session session{store::postgres::Address(url)};
  store::postgres::stored_version(session);
  topic.ok(session.name() + " answers");
}

}  // namespace

void check_disk(const Topic& topic, const os::Home& home) {
  const std::string elsewhere = home.is_system()
                                    ? "mount a local disk at " + home.folder()
                                    : "set CORQ_HOME to a folder of your own on a local disk";
  const std::string folder = nearest_existing(home.folder());
  struct statfs disk {};
  if (access((folder + '/').c_str(), W_OK | X_OK) != 0 || statfs(folder.c_str(), &disk) != 0) {
    topic.problem(fmt::format("cannot write in {}: {}", folder, os::describe_errno(errno)),
                  elsewhere);
    return;
  }
  check_room(topic, home, disk);
  if (std::ranges::find(kNetworkFileSystems, disk.f_type) != kNetworkFileSystems.end()) {
    topic.warning("it is on a network file system, where SQLite's locks are unsafe", elsewhere);
  } else if (disk.f_type == TMPFS_MAGIC || disk.f_type == RAMFS_MAGIC) {
    topic.warning("it is in memory, so a reboot loses every job", elsewhere);
  }
}

void check_database(const Topic& topic, const os::Home& home, const spec::Config& config) {
  try {
    const std::string address = database_of(home, config);
    if (store::is_postgres(address)) {
      check_postgres(topic, address);
    } else {
      check_sqlite(topic, home);
    }
  } catch (const store::Damaged& damage) {
    topic.problem(damage.what(), how_to_recover(home));
  } catch (const store::Unreachable& error) {
    topic.problem(error.what(), "start PostgreSQL, or correct `database:` in the config");
  } catch (const std::runtime_error& error) {
    const auto [cause, advice] = split_off_advice(error.what());
    topic.problem(cause, advice);
  }
}

}  // namespace corq::app::doctor
