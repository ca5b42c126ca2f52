#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "spec/document.h"

/// Replaces the files and variables that options name with what they hold.
namespace corq::spec {

/// Where those are found: on the user's machine, or among what was uploaded.
class Surroundings {
 public:
  virtual ~Surroundings() = default;

  /// For a job file, and again for all that are nested in it together. A whole number of MiB.
  virtual std::size_t largest_job_file() const = 0;

  /// `written`, with `~` filled in.
  virtual std::string with_home(const std::string& written) = 0;

  /// These three throw a `runtime_error` that says what is in the way.
  virtual std::string read(const std::string& path) = 0;
  virtual std::vector<std::string> paths_matching(const std::string& pattern) = 0;
  virtual std::string secret(const std::string& variable) = 0;

  virtual bool is_same_file(const std::string& one, const std::string& other) = 0;
  virtual void warn(const std::string& warning) = 0;
};

/// The options in corq's own job file, or in one of JQueuer's. "-" is standard input.
std::vector<Value> read_job_file(const std::string& path, Surroundings& around);

/// With tables read, globs matched, secrets looked up, and all parameters in one `param`. The
/// same goes for the entries of `jobs` and `pipeline`.
std::vector<Value> inlined(std::vector<Value> options, Surroundings& around);

/// A secret that is only named gets the value of that variable.
Value with_secret_values(Value secrets, Surroundings& around);

/// How a message calls a secret's variable.
std::string describe_secret(const std::string& variable);

}  // namespace corq::spec
