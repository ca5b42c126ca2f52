#include "cli/sim_history.h"

#include <fmt/core.h>
#include <unistd.h>

#include "cli/terminal.h"
#include "client/client.h"
#include "client/errors.h"
#include "os/files.h"
#include "os/machine.h"
#include "spec/instants.h"

namespace corq::cli {
namespace {

Job as_job(spec::JobInfo info) {
  Job job{info};
  job.attempts = std::move(info.attempts);
  job.history = std::move(info.history);
  if (job.time_is_capped()) {
    // The API shows the cap in place of the job's own limit.
    job.spec.time_limit.reset();
  }
  return job;
}

sim::History ask_server(client::Client& client, std::optional<Time> since) {
  sim::History history{.policy = client.server().policy};
  sim::Site site;
  for (NodeUse& use : client.nodes()) {
    site.nodes.push_back(std::move(use.node));
  }
  for (const spec::TeamInfo& info : client.teams()) {
    site.teams[info.team.name] = info.team;
  }
  history.set_site(std::move(site));
  client.for_each_job({.all = true, .filter = {.since = since}}, [&](spec::JobInfo job) {
    // A listing has no attempts, and tells of the last one only if the job ended in it.
    const bool has_more_to_tell =
        is_finished(job.state) && (job.spec.is_service || job.attempt > (job.started_at ? 1 : 0));
    history.add(as_job(has_more_to_tell ? client.job(job.id) : std::move(job)));
  });
  return history;
}

sim::History from_anywhere(const Host& host, std::optional<Time> since) {
  client::Client client(client::StartServer::never, tell);
  try {
    return ask_server(client, since);
  } catch (const client::NoServer&) {
    if (!os::environment_variable("CORQ_SERVER").value_or("").empty() ||
        os::Home::locate().owner().value_or(geteuid()) != geteuid()) {
      throw;
    }
  }
  const os::Home home = os::Home::locate();
  if (!os::exists(home.database())) {
    throw std::runtime_error(
        fmt::format("there is no history, since no server has run in {}; CORQ_HOME or CORQ_SERVER "
                    "names another",
                    home.folder()));
  }
  return host.read_history(home, since);
}

}  // namespace

sim::History fetch_history(const Host& host, std::optional<Time> since) {
  sim::History history = from_anywhere(host, since);
  if (history.trace.jobs.empty()) {
    throw std::runtime_error(fmt::format("there is no history, since no job has run to its end{}",
                                         since ? " after " + spec::format_local_time(*since) : ""));
  }
  return history;
}

}  // namespace corq::cli
