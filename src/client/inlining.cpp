#include "client/inlining.h"

#include <glob.h>

#include <filesystem>
#include <memory>
#include <utility>

#include "client/portable.h"
#include "os/files.h"
#include "os/machine.h"
#include "spec/inlining.h"

namespace corq::client {
namespace {

class ThisMachine final : public spec::Surroundings {
 public:
  explicit ThisMachine(Notice notice = {}) : notice_(std::move(notice)) {}

  std::size_t largest_job_file() const override { return spec::kLargestFile; }

  std::string with_home(const std::string& written) override {
    return written.starts_with("~/") ? os::home_directory() + written.substr(1) : written;
  }

  std::string read(const std::string& path) override {
    return os::read_file(path, spec::kLargestFile);
  }

  /// Sorted by their bytes.
  std::vector<std::string> paths_matching(const std::string& pattern) override {
    glob_t found{};
    const std::unique_ptr<glob_t, void (*)(glob_t*)> release(&found, globfree);
    if (glob(pattern.c_str(), GLOB_BRACE, nullptr, &found) != 0) {
      return {};
    }
    std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
    const spec::Context context = own_context();
    for (std::string& path : paths) {
      path = spec::absolute_path(path, context);
    }
    return paths;
  }

  std::string secret(const std::string& variable) override {
    if (const std::optional<std::string> value = os::environment_variable(variable.c_str())) {
      return *value;
    }
    throw invalid(spec::describe_secret(variable) + " is not set; export it, or give NAME=VALUE");
  }

  bool is_same_file(const std::string& one, const std::string& other) override {
    std::error_code ignored;
    return std::filesystem::equivalent(one, other, ignored);
  }

  void warn(const std::string& warning) override { notice_("warning: " + warning); }

 private:
  Notice notice_;
};

}  // namespace

std::vector<spec::Value> read_job_file(const std::string& path) {
  ThisMachine machine;
  return spec::read_job_file(path, machine);
}

std::vector<spec::Value> inlined(std::vector<spec::Value> options, const Notice& notice) {
  ThisMachine machine(notice);
  return spec::inlined(std::move(options), machine);
}

spec::Value with_secret_values(spec::Value secrets) {
  ThisMachine machine;
  return spec::with_secret_values(std::move(secrets), machine);
}

}  // namespace corq::client
