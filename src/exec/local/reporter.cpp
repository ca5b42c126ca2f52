#include "exec/local/reporter.h"

#include <fcntl.h>
#include <unistd.h>

#include <system_error>

#include "os/files.h"
#include "os/socket_passing.h"
#include "os/unix_socket.h"
#include "os/wait_set.h"

namespace corq::exec {

using namespace std::chrono_literals;

Reporter::Reporter(os::Fd listener, os::Fd connection, const Assignment& assignment, Lobby& lobby)
    : listener_(std::move(listener)),
      connection_(std::move(connection)),
      lobby_(lobby),
      record_path_(assignment.record_path),
      socket_path_(assignment.socket_path) {}

std::optional<Record> latest_record(const std::string& path, const std::string& name) {
  const std::string text = os::try_read_file(path).value_or("");
  // The file also holds the lines of replicas that had it before.
  const std::size_t first = text.find('"' + name + '"');
  if (first == std::string::npos) {
    return std::nullopt;
  }
  std::optional<Record> latest;
  for (const std::string& line : os::split(text.substr(text.rfind('\n', first) + 1), '\n')) {
    try {
      if (Record record = record_from(line); record.name == name) {
        latest = std::move(record);
      }
    } catch (const std::exception&) {
      // The line is empty, or a full disk or a power cut tore it. The one before it stands.
    }
  }
  return latest;
}

bool Reporter::write(const Record& record) {
  published_ = to_line(record);
  return append(published_);
}

bool Reporter::append(const std::string& line) {
  try {
    if (!file_) {
      file_ = os::open_file(record_path_, O_WRONLY | O_CREAT | O_APPEND);
    }
    // The leading line feed ends a line that an earlier write left torn.
    os::write_all(file_.get(), '\n' + line);
    return true;
  } catch (const std::system_error&) {
    return false;
  }
}

void Reporter::publish(const Record& record) {
  write(record);
  tell_server();
}

void Reporter::mention(const Record& record) {
  published_ = to_line(record);
  tell_server();
}

bool Reporter::is_server_behind() const {
  return connection_ && !os::has_room(connection());
}

void Reporter::finish(const Record& record) {
  bool is_written = write(record);
  // A server syncs the result itself. Without one, the file is all that outlasts a power cut.
  if (!tell_server() && is_written) {
    fsync(file_.get());
  }
  // The server takes the socket away once it has stored the result.
  while (!is_written) {
    catch_up(500ms);
    is_written = !os::exists(socket_path_) || write(record);
  }
}

std::optional<Orders> Reporter::catch_up(std::chrono::milliseconds patience) {
  const auto ready = os::wait_readable({connection(), listener()}, patience);
  if (ready == connection()) {
    return receive();
  }
  if (ready) {
    accept();
  }
  return std::nullopt;
}

void Reporter::accept() {
  if (os::Fd server = os::accept_from(listener())) {
    connection_ = std::move(server);
    received_.clear();
    tell_server();
  }
}

std::optional<Orders> Reporter::receive() {
  os::Fd visitor;
  if (!os::read_some_and_passed(connection(), received_, visitor)) {
    connection_.close();
  }
  if (visitor) {
    lobby_.admit(std::move(visitor));
  }
  std::optional<Orders> latest;
  while (const auto line = take_line(received_)) {
    if (!line->empty()) {
      latest = orders_from(*line);
    }
  }
  return latest;
}

bool Reporter::tell_server() {
  return connection_ && os::send_all(connection(), published_);
}

}  // namespace corq::exec
