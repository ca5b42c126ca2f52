#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>

#include "model/attempt.h"
#include "model/curve.h"
#include "os/fd.h"
#include "os/home.h"

/// The history of a replica's reported numbers, as lines of "NAME STEP VALUE". Whoever reads its
/// notes writes the file, with the server's rights and never the job's.
namespace corq::exec {

/// Among corq's own logs, wherever the job's output goes.
std::string curves_path_of(ReplicaKey key, const os::Home& home);

/// By name; with `only`, that name's alone. Of two values at one step, the later counts.
std::map<std::string, Curve> read_curves(const std::string& path, std::string_view only = "");

/// Makes its file with the first number, and thins it whenever it has doubled.
class CurveWriter {
 public:
  /// Unless it `continues`, what the file holds is another run's and is dropped.
  CurveWriter(std::string path, bool continues);

  void add(const std::string& name, const Reading& reading);

  /// What cannot be written is lost, since no job should fail or wait for its curves.
  void flush();

 private:
  static constexpr std::size_t kSmallFile = std::size_t{128} << 10U;

  void compact();

  std::string path_;
  bool continues_;
  os::Fd file_;
  std::string unwritten_;
  std::size_t size_ = 0;
  std::size_t compact_above_ = kSmallFile;
};

}  // namespace corq::exec
