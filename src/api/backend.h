#pragma once

#include <functional>
#include <string>

#include "control/controller.h"
#include "os/file_watcher.h"
#include "spec/config.h"
#include "store/reader.h"

namespace corq::monitor {
struct Parts;
}

namespace corq::api {

struct Dashboard;

struct ServerInfo {
  std::string version;
  std::string socket;
  std::optional<std::string> listen;  ///< The URL of the config's TCP port.
  std::string home;
  std::string config_path;
  std::string config_stamp;  ///< The file's change stamp when it was read.
  Time started_at;

  /// Whose server this is. Unless that is root, all jobs run as this user.
  std::string user;
  std::string user_home;
};

/// What the routes work with.
struct Backend {
  control::Controller& controller;
  exec::Executor& executor;
  store::Reader& reader;
  os::FileWatcher& files;
  const monitor::Parts& monitor;
  Dashboard& dashboard;
  spec::Config config;
  ServerInfo server;
  bool enforces_memory = false;
  std::function<void()> stop_server;

  /// The job as it was last committed, with its reason to wait.
  Job job(JobId id) const;

  /// Gives jobs their present reason to wait, and those of a pipeline the jobs that they follow.
  void explain(std::vector<Job>& jobs) const;

  /// As it was last committed, with its outlook.
  Experiment experiment(ExperimentId id) const;

  /// All that the nodes have, in service or not.
  GpusByType gpus() const;
};

}  // namespace corq::api
