#pragma once

#include <cstdint>
#include <string>

#include "api/backend.h"
#include "os/files.h"

namespace corq::api {

/// One replica's part of its log file, opened with the right user's rights. Offsets count from the
/// start of that part.
class LogFile {
 public:
  /// Throws `not_found` if there is no such output, or it is gone.
  LogFile(const Backend& backend, ReplicaKey key);

  /// Asks the store again where the part ends, and whether more may come.
  void refresh();

  bool has_ended() const { return has_ended_; }
  bool is_opened_as_owner() const { return is_opened_as_owner_; }
  int fd() const { return file_.get(); }

  /// Where the part starts in the file.
  std::int64_t begin() const { return span_.begin; }

  std::int64_t size() const;

  /// Up to `count` bytes, and none from beyond the part.
  std::string read(std::int64_t offset, std::int64_t count) const;

 private:
  const Backend& backend_;
  ReplicaKey key_;
  std::string owner_;
  LogSpan span_;
  bool has_ended_ = false;
  bool is_opened_as_owner_ = false;
  os::Fd file_;
};

}  // namespace corq::api
