#pragma once

#include <optional>
#include <string>

#include "exec/local/lobby.h"
#include "exec/local/protocol.h"
#include "os/fd.h"

namespace corq::exec {

/// The last that the file says of the replica with that name.
std::optional<Record> latest_record(const std::string& path, const std::string& name);

/// A supervisor's ties to the world: its record file, and whichever server is connected.
class Reporter {
 public:
  Reporter(os::Fd listener, os::Fd connection, const Assignment& assignment, Lobby& lobby);

  /// Where the visitors go whom the server sends.
  Lobby& lobby() const { return lobby_; }

  /// Writes the record to the file alone. False if that failed.
  bool write(const Record& record);

  /// As `write`, but a server that connects is not told of it either.
  void write_for_successor(const Record& record) { append(to_line(record)); }

  /// Writes the record and tells the server, as far as each is possible.
  void publish(const Record& record);

  /// Tells the server alone, of what may change without end and is soon found out again.
  void mention(const Record& record);

  /// Whether to tell it more could block, since it has stopped reading.
  bool is_server_behind() const;

  /// Publishes the last record, and returns once it is in the file, or a server has stored it.
  void finish(const Record& record);

  /// Negative while a server is connected, since there is only ever one.
  int listener() const { return connection_ ? -1 : listener_.get(); }
  int connection() const { return connection_.get(); }

  /// Takes a new server, and tells it the present state.
  void accept();

  /// Reads from the server. Nothing if no whole message has come.
  std::optional<Orders> receive();

  /// Does whichever of those two is due within `patience`.
  std::optional<Orders> catch_up(std::chrono::milliseconds patience);

 private:
  bool append(const std::string& line);
  bool tell_server();

  os::Fd listener_;
  os::Fd connection_;
  Lobby& lobby_;
  std::string record_path_;
  std::string socket_path_;
  os::Fd file_;
  std::string received_;
  std::string published_;
};

}  // namespace corq::exec
