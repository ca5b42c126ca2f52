#include "exec/local/supervisor.h"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "exec/docker/container_run.h"
#include "exec/local/final_totals.h"
#include "exec/local/plain_workload.h"
#include "exec/local/preparation.h"
#include "exec/local/program.h"
#include "exec/local/vigil.h"
#include "os/digest.h"
#include "os/files.h"
#include "os/machine.h"
#include "os/process.h"
#include "os/unix_socket.h"

namespace corq::exec {
namespace {

constexpr auto kLongestIdle = std::chrono::seconds(1);

Ending stopped_before_start() {
  return failure(Reason::launch, kStoppedBeforeStart);
}

/// No descriptor if the log is gone, or if its owner may not read it or has no account any more.
os::Fd reopen(const LogSpan& log, const Assignment& assignment) {
  try {
    if (assignment.log_is_own) {
      return os::open_to_read_as(std::nullopt, log.path);
    }
    if (!assignment.user || assignment.account) {
      return os::open_to_read_as(assignment.account, log.path);
    }
  } catch (const std::system_error&) {
    // The replica's result stands without it.
  }
  return {};
}

/// A person may delete their file, and a later job make another of that name.
void note_fingerprint(LogSpan& log, const Assignment& assignment) {
  try {
    if (const os::Fd file = reopen(log, assignment)) {
      log.fingerprint = os::fingerprint(file.get(), log.begin, log.end.value_or(log.begin));
    }
  } catch (const std::system_error&) {
    // The replica's result stands without it.
  }
}

void close_log(LogSpan& log, Ending& ending, const Assignment& assignment, OutputPump& output) {
  if (const std::uint64_t lost = output.finish(); lost > 0 && ending.succeeded()) {
    ending.detail += fmt::format("{}its last {} bytes of output could not be written",
                                 ending.detail.empty() ? "" : "; ", lost);
  }
  // The open file is measured, since the job may have moved it.
  log.end = output.log_size();
  if (!assignment.log_is_own) {
    note_fingerprint(log, assignment);
  }
}

void close_record(Record& record, const Assignment& assignment, Ending ending) {
  if (auto& log = record.status.log; log && !log->end) {
    log->end = os::regular_file_size(reopen(*log, assignment).get()).value_or(log->begin);
  }
  complete_totals(record, assignment, ending);
  record.status.state = ReplicaState::ended;
  record.status.progress.clear();
  if (record.status.is_healthy) {
    record.status.is_healthy = false;
  }
  record.status.ending = std::move(ending);
}

Ending run_in_container(Assignment& assignment, Record& record, Reporter& reporter,
                        OutputPump& output, Inbox& inbox, const os::SignalInbox& signals) {
  // Were this supervisor killed during the removal, a finished job would otherwise run again.
  const auto save_ending = [&](Ending ending) {
    Record ended = record;
    close_log(*ended.status.log, ending, assignment, output);
    close_record(ended, assignment, std::move(ending));
    ended.awaits_removal = true;
    reporter.write_for_successor(ended);
  };
  return docker::run_container(assignment, record, reporter, output, inbox, signals, save_ending);
}

Ending run_program(const Assignment& assignment, Record& record, Reporter& reporter,
                   OutputPump& output, Inbox& inbox, const os::SignalInbox& signals) {
  std::optional<PlainTerminal> terminal;
  try {
    const os::Fd inlet = output.take_inlet();
    const Streams streams =
        assignment.has_terminal
            ? Streams::of_terminal(terminal.emplace(assignment.account, output).device())
            : Streams::of_output(inlet.get());
    record.status.pid = start_program(record.status.program, assignment, streams);
  } catch (const std::runtime_error& error) {
    return failure(Reason::launch, error.what());
  }
  record.status.state = ReplicaState::running;
  record.status.started_at = os::wall_now();
  PlainWorkload workload(assignment, record, output, terminal ? &*terminal : nullptr);
  Ending ending = Vigil(assignment, record, reporter, workload, output, inbox, signals).keep();
  record.status.used.edit() = with_group_totals(workload.used_by_processes(), record);
  return ending;
}

void note_ports(const Assignment& assignment, Record& record) {
  record.status.ports = assignment.ports;
  if (!assignment.ports.empty() && (!assignment.container || assignment.container->host_network)) {
    record.status.address = "127.0.0.1";
    record.port_owner = assignment.account ? assignment.account->uid : geteuid();
  }
}

Ending run(Assignment& assignment, Record& record, Reporter& reporter, Spares& spares,
           const os::SignalInbox& signals) {
  std::optional<OutputPump> output;
  std::optional<Inbox> inbox;
  try {
    os::Fd log = prepare_to_run(assignment, spares, record.status);
    note_ports(assignment, record);
    output.emplace(std::move(log), assignment.account, assignment.log_limit);
    inbox.emplace(assignment);
    record.output_pipe = assignment.has_terminal ? "" : output->pipe_name();
    assignment.orders = reporter.catch_up(Duration::zero()).value_or(assignment.orders);
    if (assignment.orders.stop_within) {
      return stopped_before_start();
    }
    // From here on no other supervisor will start this replica.
    if (!reporter.write(record)) {
      throw MustTryAgain();
    }
  } catch (const std::runtime_error& error) {
    return failure(Reason::launch, error.what());
  }
  Ending ending = assignment.container
                      ? run_in_container(assignment, record, reporter, *output, *inbox, signals)
                      : run_program(assignment, record, reporter, *output, *inbox, signals);
  close_log(*record.status.log, ending, assignment, *output);
  return ending;
}

/// Nothing if the owner has no account any more.
std::optional<uid_t> look_up_owner(Assignment& assignment) {
  if (!assignment.user) {
    return geteuid();
  }
  try {
    return assignment.account.emplace(os::account_of(*assignment.user)).uid;
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

Ending clear_up(Assignment& assignment, Record& record, Reporter& reporter,
                const os::SignalInbox& signals) {
  const std::optional<uid_t> owner = look_up_owner(assignment);
  if (assignment.container) {
    docker::remove_leftovers(assignment, record, reporter, signals);
  }
  if (assignment.machine_restarted) {
    return failure(Reason::lost, "the machine restarted");
  }
  kill_leftovers(record, "CORQ_SCRATCH=" + assignment.scratch, owner);
  record.cgroup.remove();
  return failure(Reason::lost, "its supervisor was killed");
}

void attend(Assignment& assignment, Reporter reporter, Spares& spares,
            const os::SignalInbox& signals) {
  const std::optional<Record> earlier = latest_record(assignment.record_path, assignment.name);
  Record record = earlier.value_or(Record{.name = assignment.name, .cgroup = assignment.cgroup});
  if (record.awaits_removal && assignment.container) {
    docker::remove_leftovers(assignment, record, reporter, signals);
    record.cgroup.remove();
    record.awaits_removal = false;
    if (auto& ending = record.status.ending;
        ending && ending->cause == Reason::lost && !assignment.machine_restarted) {
      // The container may have run until this removal.
      ending->at = os::wall_now();
    }
  } else if (record.status.ending) {
    // The result was written while no server was listening, and only needs handing over.
  } else if (earlier || assignment.has_started_before || assignment.machine_restarted) {
    close_record(record, assignment, clear_up(assignment, record, reporter, signals));
  } else if (assignment.orders.stop_within) {
    close_record(record, assignment, stopped_before_start());
  } else if (!assignment.objection.empty()) {
    close_record(record, assignment, failure(Reason::launch, assignment.objection));
  } else {
    try {
      close_record(record, assignment, run(assignment, record, reporter, spares, signals));
      spares.take_back_cgroup(assignment, record);
    } catch (const MustTryAgain&) {
      // Without a record the replica has not begun, and the server tries again.
      record.cgroup.remove();
      return;
    }
  }
  reporter.finish(record);
}

/// The next assignment, with its listener and its connection; nothing if it is time to exit.
std::optional<std::array<os::Fd, os::kDescriptorsAtOnce>> next_work(
    const os::SignalInbox& signals) {
  while (const auto ready = os::wait_readable({signals.fd(), STDIN_FILENO}, kLongestIdle)) {
    if (ready == STDIN_FILENO) {
      return os::receive_descriptors(STDIN_FILENO);
    }
    if (const auto signal = signals.take(); signal && signal->number != SIGCHLD) {
      break;
    }
  }
  return std::nullopt;
}

}  // namespace

int supervise() {
  const os::SignalInbox signals{SIGCHLD, SIGTERM, SIGINT, SIGHUP, SIGQUIT};
  os::set_process_name("corq-supervise");
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  Spares spares;
  while (auto work = next_work(signals)) {
    auto& [text, listener, connection] = *work;
    Assignment assignment = assignment_from(os::read_all(text.get()));
    text.close();
    Lobby lobby;
    attend(assignment, {std::move(listener), std::move(connection), assignment, lobby}, spares,
           signals);
    // These can take long, so the GPUs do not wait for them.
    lobby.clear();
    spares.take_back_scratch(assignment);
    spares.take_back_inbox(assignment);

    // Nothing of this job may reach the next.
    umask(S_IRWXG | S_IRWXO);
    os::raise_open_file_limit();
    if (chdir("/") != 0 || !os::send_all(STDIN_FILENO, "!")) {
      break;
    }
  }
  return 0;
}

}  // namespace corq::exec
