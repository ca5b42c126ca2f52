#include "control/controller.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "control/timetable.h"
#include "control/witness.h"
#include "model/error.h"
#include "model/service.h"
#include "os/log.h"
#include "os/machine.h"

namespace corq::control {
namespace {

constexpr auto kRecoveryPatience = std::chrono::seconds(2);
constexpr auto kPauseAfterFailedCommit = std::chrono::seconds(1);

/// A shared database forgets the server's lock when it restarts, and tells an idle server nothing.
constexpr auto kCheckPeriod = std::chrono::seconds(1);

/// How long commands wait to learn whether their commit happened, and how often it is asked.
constexpr auto kDoubtPatience = std::chrono::seconds(5);
constexpr auto kPauseInDoubt = std::chrono::milliseconds(200);

std::string not_saved(const std::string& cause) {
  return "nothing was changed, since it could not be saved: " + cause;
}

bool waits(const Job& job) {
  return is_waiting(job.state) || service::wants_seat(job);
}

/// Puts what a running service has before why it lacks the rest.
std::string with_summary(const Job& service, const std::string& why) {
  return fmt::format("{}; the next waits: {}", service.message, why);
}

/// A change that is refused is not shown to the witness, which may be null.
void change_before(Witness* witness, Cluster& cluster, JobId id, Time now,
                   const std::function<void(Job&)>& edit) {
  std::optional<Job> before;
  cluster.change(id, now, [&](Job& job) {
    if (witness != nullptr) {
      before = job;
    }
    edit(job);
  });
  if (const Job* after = cluster.held(id); before && after != nullptr) {
    witness->see(*before, *after);
  }
}

}  // namespace

Controller::Controller(store::Store& store, exec::Executor& executor, Policy policy, Hooks hooks)
    : store_(store),
      executor_(executor),
      hooks_(std::move(hooks)),
      cluster_(store, executor.nodes(), std::move(policy), hooks_.pool, hooks_.scribes),
      roster_(cluster_.roster()) {
  recover();
  thread_ = std::thread([this] { run(); });
}

Controller::~Controller() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  has_work_.notify_one();
  thread_.join();
  executor_.stop();
}

/// Learns what happened while there was no server before anybody can ask, or cancel a job that has
/// long since succeeded.
void Controller::recover() {
  std::vector<exec::Launch> under_way = cluster_.under_way();
  std::set<ReplicaKey> unheard;
  for (const exec::Launch& launch : under_way) {
    unheard.insert(launch.key);
  }
  executor_.start(
      std::move(under_way), [this](exec::Report report) { take_report(std::move(report)); },
      [this](Node node) { take_node(std::move(node)); });

  std::unique_lock lock(mutex_);
  has_work_.wait_for(lock, kRecoveryPatience, [&] {
    for (const exec::Report& report : inbox_.reports) {
      unheard.erase(report.key);
    }
    return unheard.empty();
  });
  Inbox first = std::exchange(inbox_, {});
  lock.unlock();
  process(first);
}

Job Controller::submit(NewJob request) {
  if (hooks_.screen) {
    hooks_.screen(request.user, request.environment);
  }
  executor_.refresh_nodes();
  JobId id{};
  Job job;
  const auto apply = [&, witness = Witness::of_this_thread()](Time now) {
    id = cluster_.submit(std::move(request), now);
    // A request that is repeated gives the job of the first.
    const Job* made = cluster_.held(id);
    if (witness != nullptr && made != nullptr && made->submitted_at == now) {
      witness->see_new(Subject::of(id));
    }
  };
  execute(apply, [&] { explain_one(job = cluster_.job(id)); });
  return job;
}

Job Controller::change(JobId id, const Edit& edit) {
  executor_.refresh_nodes();
  Job job;
  const auto apply = [&, witness = Witness::of_this_thread()](Time now) {
    change_before(witness, cluster_, id, now, [&](Job& live) { edit(live, now); });
  };
  execute(apply, [&] { explain_one(job = cluster_.job(id)); });
  return job;
}

Job Controller::change_fairly(JobId id, const Edit& edit) {
  return change(id, [&](Job& job, Time now) {
    edit(job, now);
    if (const auto why = cluster_.why_needs_admin(job)) {
      throw conflict(*why);
    }
  });
}

std::vector<Verdict> Controller::change_many(const std::vector<JobId>& ids, const Edit& edit) {
  std::vector<Verdict> verdicts;
  const auto apply = [&, witness = Witness::of_this_thread()](Time now) {
    for (const JobId id : ids) {
      Verdict& verdict = verdicts.emplace_back(Verdict{.id = id});
      try {
        change_before(witness, cluster_, id, now, [&](Job& job) {
          edit(job, now);
          verdict.state = job.state;
        });
      } catch (const std::exception& refusal) {
        verdict = {.id = id, .refusal = refusal.what()};
      }
    }
  };
  execute(apply, [] {});
  return verdicts;
}

void Controller::check(const JobSpec& spec) {
  execute({}, [&] { cluster_.check(spec); });
}

void Controller::explain(std::vector<Job>& jobs) {
  if (std::ranges::none_of(jobs, waits)) {
    return;
  }
  execute({}, [&] {
    for (Job& job : jobs) {
      explain_one(job);
      job.estimate = is_waiting(job.state) ? cluster_.estimate(job.id) : std::nullopt;
    }
  });
}

void Controller::visit_held(const std::vector<JobId>& ids,
                            const std::function<void(const Job&)>& visit) {
  execute({}, [&] {
    Job explained;
    for (const JobId id : ids) {
      if (const Job* job = cluster_.held(id)) {
        explain_one(explained = *job);
        visit(explained);
      }
    }
  });
}

void Controller::explain_one(Job& job) const {
  if (!waits(job)) {
    return;
  }
  // A job that was read from the store a moment ago may have left the queue since.
  Wait wait = cluster_.why(job.id).value_or(Wait{.message = "about to start"});
  if (is_active(job.state)) {
    job.message = with_summary(job, wait.message);
    return;
  }
  if (was_requeued(job)) {
    wait.message +=
        fmt::format(" (attempt {}: {})", job.attempts.size(), job.attempts.back().message);
  }
  job.reason = wait.reason;
  job.message = std::move(wait.message);
}

std::pair<Job, std::optional<Wait>> Controller::why(JobId id) {
  Job job;
  std::optional<Wait> wait;
  execute({}, [&] {
    job = cluster_.job(id);
    wait = cluster_.why(id);
    if (wait && is_active(job.state)) {
      wait->message = with_summary(job, wait->message);
    }
    if (wait) {
      wait->expected_run_time = cluster_.scheduler().expected_run_time(id);
      wait->estimate = cluster_.estimate(id);
    }
  });
  return {std::move(job), std::move(wait)};
}

std::vector<NodeUse> Controller::nodes() {
  executor_.refresh_nodes();
  std::vector<NodeUse> nodes;
  execute({}, [&] { nodes = cluster_.scheduler().use(); });
  return nodes;
}

std::map<std::string, std::vector<QuotaUse>> Controller::quota_use() {
  executor_.refresh_nodes();
  std::map<std::string, std::vector<QuotaUse>> use;
  execute({}, [&] { use = cluster_.scheduler().quota_use(); });
  return use;
}

IssuedTimetable Controller::timetable() {
  executor_.refresh_nodes();
  IssuedTimetable issued;
  execute({}, [&] {
    if (!timetables_) {
      timetables_ = std::make_shared<TimetableKeeper>();
    }
    issued = timetables_->issue(cluster_);
  });
  return issued;
}

std::shared_ptr<const Roster> Controller::roster() const {
  const std::lock_guard lock(mutex_);
  return roster_;
}

void Controller::change_roster(const std::function<void(Roster& roster, Time now)>& edit) {
  const auto apply = [&, witness = Witness::of_this_thread()](Time now) {
    const std::shared_ptr<const Roster> before = cluster_.roster();
    cluster_.change_roster([&](Roster& roster) { edit(roster, now); }, now);
    if (witness != nullptr) {
      witness->see(*before, *cluster_.roster());
    }
  };
  execute(apply, [] {});
}

void Controller::write(store::Writing writing) {
  execute([&](Time /*now*/) { cluster_.write(std::move(writing)); }, [] {});
}

Census Controller::census() {
  Census census;
  execute({}, [&] { census = cluster_.census(); });
  return census;
}

os::Subscription Controller::watch(JobId id, std::function<void()> on_change) {
  return watchers_.add(id, std::move(on_change));
}

std::optional<std::string> Controller::why_deposed() const {
  const std::lock_guard lock(mutex_);
  return why_deposed_;
}

void Controller::execute(std::function<void(Time)> apply, std::function<void()> answer) {
  if (Witness* witness = Witness::of_this_thread(); witness != nullptr && apply) {
    apply = [this, witness, change = std::move(apply)](Time now) {
      change(now);
      if (store::Writing testimony = witness->testify(now)) {
        cluster_.write(std::move(testimony));
      }
    };
  }
  Command command{.apply = std::move(apply), .answer = std::move(answer)};
  std::future<void> done = command.done.get_future();
  {
    const std::lock_guard lock(mutex_);
    inbox_.commands.push_back(std::move(command));
  }
  has_work_.notify_one();
  done.get();
}

void Controller::take_report(exec::Report report) {
  {
    const std::lock_guard lock(mutex_);
    inbox_.reports.push_back(std::move(report));
  }
  has_work_.notify_one();
}

void Controller::take_node(Node node) {
  {
    const std::lock_guard lock(mutex_);
    inbox_.nodes.push_back(std::move(node));
  }
  has_work_.notify_one();
}

void Controller::run() {
  while (std::optional<Inbox> inbox = wait_for_work()) {
    check_store();
    if (doubt_) {
      settle_doubt();
    }
    process(*inbox);
    answer(std::move(inbox->commands));
  }
}

void Controller::answer(std::vector<Command> commands) {
  for (Command& command : commands) {
    if (command.failure) {
      command.done.set_exception(command.failure);
      continue;
    }
    try {
      command.answer();
      command.done.set_value();
    } catch (const store::Unreachable& error) {
      command.done.set_exception(
          command.apply ? std::make_exception_ptr(std::runtime_error(fmt::format(
                              "the change was saved, but cannot be shown: {}", error.what())))
                        : std::current_exception());
    } catch (...) {
      command.done.set_exception(std::current_exception());
    }
  }
}

std::optional<Controller::Inbox> Controller::wait_for_work() {
  std::unique_lock lock(mutex_);
  const auto has_work = [this] {
    return stopping_ || !inbox_.commands.empty() || !inbox_.reports.empty() ||
           !inbox_.nodes.empty();
  };
  if (store_.is_shared()) {
    Duration pause = doubt_ ? kPauseInDoubt : kCheckPeriod;
    if (wake_at_ && !doubt_) {
      pause = std::min(pause, *wake_at_ - os::wall_now());
    }
    has_work_.wait_for(lock, pause, has_work);
  } else if (wake_at_) {
    // The clock counts nanoseconds, which a begin time in a far century would overflow.
    has_work_.wait_until(lock, std::min(*wake_at_, os::wall_now() + std::chrono::days(365)),
                         has_work);
  } else {
    has_work_.wait(lock, has_work);
  }
  return stopping_ ? std::nullopt : std::optional(std::exchange(inbox_, {}));
}

void Controller::process(Inbox& inbox) {
  const Time now = os::wall_now();
  inbox.reports.insert(inbox.reports.begin(), unstored_reports_.begin(), unstored_reports_.end());
  unstored_reports_.clear();
  for (const Node& node : inbox.nodes) {
    cluster_.update_node(node);
  }
  if (doubt_) {
    turn_away(inbox, doubt_->cause);
    return;
  }

  // Commands come first, so that a cancel wins over an end that is reported in the same batch.
  for (Command& command : inbox.commands) {
    try {
      if (command.apply) {
        command.apply(now);
      }
    } catch (const store::Unreachable& error) {
      command.failure = std::make_exception_ptr(store::Unreachable(not_saved(error.what())));
    } catch (...) {
      command.failure = std::current_exception();
    }
  }
  try {
    cluster_.observe(inbox.reports, now);
    const Clock::time_point began = Clock::now();
    wake_at_ = cluster_.schedule(now);
    if (hooks_.on_pass) {
      hooks_.on_pass(Clock::now() - began);
    }
  } catch (const std::exception& error) {
    fail(inbox, error.what());
    return;
  }
  if (const std::optional<std::string> cause = conclude(inbox)) {
    os::log::warn("a commit went unanswered: " + *cause);
    doubt_ = {std::exchange(inbox, {}), *cause, Clock::now() + kDoubtPatience};
  }
}

void Controller::check_store() {
  if (!store_.is_shared() || Clock::now() < next_check_ || why_deposed()) {
    return;
  }
  next_check_ = Clock::now() + kCheckPeriod;
  try {
    store_.check();
    if (std::exchange(store_is_away_, false)) {
      os::log::info("the database is back");
    }
  } catch (const store::Deposed& error) {
    os::log::warn(fmt::format("stopping, since {}", error.what()));
    const std::lock_guard lock(mutex_);
    why_deposed_ = error.what();
    hooks_.on_deposed();
  } catch (const std::exception& error) {
    if (!std::exchange(store_is_away_, true)) {
      os::log::warn(error.what());
    }
  }
}

std::optional<std::string> Controller::conclude(Inbox& inbox) {
  Effects effects;
  try {
    effects = cluster_.commit();
  } catch (const std::exception& error) {
    if (store_.is_in_doubt()) {
      return error.what();
    }
    fail(inbox, error.what());
    return std::nullopt;
  }
  if (!effects.changed.empty() && std::exchange(store_is_failing_, false)) {
    os::log::info("the database can be written again");
  }
  const bool is_news = !effects.changed.empty() || !effects.experiments.changed.empty() ||
                       !inbox.nodes.empty() || roster_ != cluster_.roster() ||
                       std::ranges::any_of(inbox.commands, [](const Command& command) {
                         return command.apply && !command.failure;
                       });
  if (is_news && timetables_) {
    timetables_->note_change();
  }
  act(std::move(effects));
  if (is_news && hooks_.on_change) {
    hooks_.on_change();
  }
  return std::nullopt;
}

void Controller::settle_doubt() {
  std::vector<Command>& commands = doubt_->batch.commands;
  const std::optional<std::string> cause = conclude(doubt_->batch);
  if (!cause) {
    answer(std::move(commands));
    doubt_.reset();
    return;
  }
  doubt_->cause = *cause;
  if (Clock::now() < doubt_->answer_by) {
    return;
  }
  for (Command& command : commands) {
    if (command.apply && !command.failure) {
      command.failure = std::make_exception_ptr(std::runtime_error(
          "this may still take effect, since the database went away while it was being saved; look "
          "before you repeat it: " +
          *cause));
    }
  }
  answer(std::exchange(commands, {}));
}

void Controller::fail(Inbox& inbox, const std::string& cause) {
  cluster_.roll_back();
  wake_at_ = os::wall_now() + kPauseAfterFailedCommit;
  if (!std::exchange(store_is_failing_, true)) {
    os::log::warn("cannot write the database: " + cause);
  }
  turn_away(inbox, cause);
}

void Controller::turn_away(Inbox& inbox, const std::string& cause) {
  unstored_reports_.insert(unstored_reports_.begin(), inbox.reports.begin(), inbox.reports.end());
  for (Command& command : inbox.commands) {
    if (command.apply && !command.failure) {
      command.failure = std::make_exception_ptr(Error(Error::Kind::unavailable, not_saved(cause)));
    }
  }
}

void Controller::act(Effects effects) {
  {
    const std::lock_guard lock(mutex_);
    roster_ = cluster_.roster();
  }
  if (cluster_.has_jobs() != is_watching_nodes_) {
    is_watching_nodes_ = cluster_.has_jobs();
    executor_.watch_nodes(is_watching_nodes_);
  }
  for (exec::Launch& launch : effects.launches) {
    executor_.launch(std::move(launch));
  }
  for (const auto& [key, orders] : effects.orders) {
    executor_.steer(key, orders);
  }
  for (const ReplicaKey& key : effects.ended) {
    executor_.forget(key);
  }
  for (const JobId id : effects.changed) {
    watchers_.notify(id);
  }
  if (effects.experiments.has_shifted_jobs) {
    watchers_.notify_all();
  }
  for (const ExperimentId id : effects.experiments.changed) {
    experiment_watchers_.notify(id);
  }
  if (effects.pool) {
    hooks_.on_pool(std::move(*effects.pool));
  }
}

}  // namespace corq::control
