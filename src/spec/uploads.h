#pragma once

#include <map>
#include <string>
#include <vector>

#include "spec/inlining.h"

namespace corq::spec {

/// The files that came with a request, which are all that its options can name.
class Uploads final : public Surroundings {
 public:
  /// Takes `{"name": ..., "content": ...}`, and returns the name.
  std::string add(const Value& file);

  const std::vector<std::string>& warnings() const { return warnings_; }

  std::size_t largest_job_file() const override;
  std::string with_home(const std::string& written) override { return written; }
  std::string read(const std::string& path) override;
  std::vector<std::string> paths_matching(const std::string& pattern) override;
  std::string secret(const std::string& variable) override;
  bool is_same_file(const std::string& one, const std::string& other) override;
  void warn(const std::string& warning) override;

 private:
  struct File {
    std::string content;
    std::string path;  ///< By which it was first asked for.
  };

  std::map<std::string, File> files_;
  std::size_t bytes_read_ = 0;
  std::vector<std::string> warnings_;
};

}  // namespace corq::spec
