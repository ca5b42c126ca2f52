#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "client/session.h"
#include "model/policy.h"
#include "spec/document.h"
#include "spec/job_info.h"
#include "spec/roster_info.h"

namespace corq::client {

using spec::JobInfo;

/// The filters of a listing. With none, it holds the unfinished jobs.
struct Listing {
  bool all = false;
  JobFilter filter;
  bool only_started = false;          ///< Leaves out jobs that have had no attempt.
  std::optional<std::int64_t> limit;  ///< Keeps the newest.
  std::optional<JobId> after;         ///< Where `for_each_job` goes on.
};

struct JobList {
  std::vector<JobInfo> jobs;  ///< Oldest first.
  bool has_more = false;
};

struct Cancellation {
  JobId id{};
  std::optional<JobState> state;
  std::string error;
};

/// A place in one replica's output. Reading moves it on, so that it can go on after any break.
struct LogCursor {
  JobId job{};
  int attempt = 1;
  int replica = 0;
  std::optional<std::int64_t> tail;  ///< Where to start while there is no offset yet.
  std::optional<std::int64_t> offset;
  bool tail_is_cut = false;
};

struct ServerStatus {
  int pid = 0;
  std::string version;
  std::string address;
  std::optional<std::string> listen;
  std::string home;
  std::string config;
  Time started_at;
  Policy policy;
};

/// The API as functions. Those that end in `_json` give the server's own text, indented.
class Client {
 public:
  Client(StartServer start, Notice notice) : session_(start, std::move(notice)) {}

  Session& session() { return session_; }

  JobInfo job(JobId id);
  std::string job_json(JobId id);
  Wait why(JobId id);
  std::string why_json(JobId id);
  JobList list(const Listing& listing);

  /// Oldest first, with only one page in memory at a time. Here a limit keeps the oldest.
  void for_each_job(const Listing& listing, const std::function<void(JobInfo)>& visit);

  /// Shows `is_enough` the job as it is and after each change, until it says so or the job has
  /// finished. Returns the job as it was last seen.
  JobInfo watch(JobId id, const std::function<bool(const JobInfo&)>& is_enough);

  /// With `follow`, reads until the attempt has ended.
  void read_log(LogCursor& cursor, bool follow, const std::function<void(std::string_view)>& write);

  /// The output as one JSON object.
  std::string log_json(LogCursor& cursor);

  std::vector<Cancellation> cancel(const std::vector<JobId>& ids, bool force, Repeat repeat);
  JobInfo approve(JobId id);
  JobInfo pause(JobId id, bool restart);
  JobInfo resume(JobId id);
  JobInfo requeue(JobId id);
  JobInfo retry(JobId id, const std::vector<spec::Value>& options);
  JobInfo update(JobId id, const std::vector<spec::Value>& options);

  std::vector<NodeUse> nodes();
  std::string nodes_json();
  NodeUse drain(const std::string& node, std::optional<Time> at, const std::string& reason);
  NodeUse resume_node(const std::string& node);

  // `changes` are those of spec/roster_changes.h: a map of texts, and of lists of texts.
  std::vector<spec::TeamInfo> teams();
  std::string teams_json();
  spec::TeamInfo set_team(const std::string& name, const spec::Value& changes);
  void remove_team(const std::string& name);

  std::vector<Workspace> workspaces();
  std::string workspaces_json();
  Workspace set_workspace(const std::string& name, const spec::Value& changes);
  void remove_workspace(const std::string& name);

  /// Whom the server takes this client for.
  spec::UserInfo caller();
  std::vector<spec::UserInfo> users();
  std::string users_json();
  spec::UserInfo set_user(const std::string& name, const spec::Value& changes);

  /// An empty `user` is the caller, or in a listing, everybody whose tokens the caller may see.
  spec::TokenInfo create_token(const std::string& user, const std::string& name,
                               std::optional<Duration> life);
  std::vector<spec::TokenInfo> tokens(const std::string& user);
  std::string tokens_json(const std::string& user);

  /// Returns it, and those that were made with it.
  std::vector<spec::TokenInfo> revoke_token(const std::string& id);

  ServerStatus server();
  std::string server_json();

  /// Returns once the server has exited.
  void stop_server();

 private:
  JobInfo change(std::string method, JobId id, std::string_view action, std::string body);

  Session session_;
};

}  // namespace corq::client
