#include <fmt/core.h>
#include <gmock/gmock.h>

#include "exec/kubernetes/logs/log_cursor.h"
#include "exec/kubernetes/pod_state.h"
#include "exec/kubernetes/stop/stop_plan.h"
#include "spec/json.h"

namespace corq::exec::kubernetes {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;
using testing::HasSubstr;
using Action = StopPlan::Action;
using Step = StopPlan::Step;

PodState pod_with(std::string_view status, std::string_view state, std::string_view metadata = "") {
  return read_pod(spec::parse_json(fmt::format(
      R"({{"metadata": {{{}}}, "status": {{{}, "containerStatuses": [{{"name": "job", "state": {{{}}}}}]}}}})",
      metadata, status, state)));
}

std::string terminated(int code, std::string_view reason = "Error") {
  return fmt::format(R"("terminated": {{"exitCode": {}, "reason": "{}",
      "startedAt": "2027-01-01T10:00:00Z", "finishedAt": "2027-01-01T10:00:10Z"}})",
                     code, reason);
}

constexpr std::string_view kFailed = R"("phase": "Failed")";
constexpr std::string_view kPending = R"("phase": "Pending")";

TEST(PodState, AContainersEndHasItsCause) {
  EXPECT_EQ(pod_with(kFailed, terminated(1)).ending->cause, Reason::exit);
  EXPECT_EQ(pod_with(kFailed, terminated(139)).ending->signal, SIGSEGV);
  EXPECT_EQ(pod_with(kFailed, terminated(137, "OOMKilled")).ending->cause, Reason::out_of_memory);
  EXPECT_EQ(pod_with(kFailed, terminated(255, "Unknown")).ending->cause, Reason::lost);
  EXPECT_EQ(pod_with(kFailed, terminated(128, "StartError")).ending->cause, Reason::launch);
}

TEST(PodState, OnlyTheLastPhaseTellsOfAnEviction) {
  EXPECT_FALSE(pod_with(R"("phase": "Running")", terminated(143)).ending);
  EXPECT_THAT(pod_with(R"("phase": "Failed", "reason": "Evicted")", terminated(143)).disruption,
              HasSubstr("evicted"));
}

std::string succeeded_as_target(std::string_view reason, std::string_view second) {
  return fmt::format(R"("phase": "Succeeded", "conditions": [{{"type": "DisruptionTarget",
      "status": "True", "reason": "{}", "lastTransitionTime": "2027-01-01T10:00:{}Z"}}])",
                     reason, second);
}

TEST(PodState, AJobThatAnswersTheKubeletsEvictionWithZeroHasNotSucceeded) {
  EXPECT_THAT(pod_with(succeeded_as_target("TerminationByKubelet", "11"), terminated(0)).disruption,
              HasSubstr("evicted"));
  // Its deletion never came.
  EXPECT_EQ(pod_with(succeeded_as_target("EvictionByEvictionAPI", "05"), terminated(0)).disruption,
            "");
}

TEST(PodState, AnEvictionOutlastsTheKubeletsLastDeletion) {
  const auto evicted_at = [](std::string_view second) {
    return pod_with(
               succeeded_as_target("EvictionByEvictionAPI", second), terminated(0),
               R"("deletionTimestamp": "2027-01-01T10:00:12Z", "deletionGracePeriodSeconds": 0)")
        .disruption;
  };
  EXPECT_THAT(evicted_at("05"), HasSubstr("evicted"));
  EXPECT_EQ(evicted_at("11"), "");
}

TEST(PodState, TheLastPhaseIsAwaitedUnlessASidecarRunsOn) {
  const auto beside = [](std::string_view sidecar) {
    return read_pod(spec::parse_json(fmt::format(
        R"({{"spec": {{"containers": [{{}}, {{}}]}}, "status": {{"phase": "Running", "containerStatuses": [
          {{"name": "job", "state": {{{}}}}}, {{"name": "proxy", "state": {{{}}}}}]}}}})",
        terminated(143), sidecar)));
  };
  EXPECT_TRUE(beside(R"("running": {})").ending);
  EXPECT_FALSE(beside(terminated(143)).ending);
}

TEST(PodState, ADeletionAfterTheEndDisruptsNothing) {
  const auto deleted_at = [](std::string_view second) {
    const std::string metadata = fmt::format(
        R"("deletionTimestamp": "2027-01-01T10:01:{}Z", "deletionGracePeriodSeconds": 60)", second);
    return pod_with(kFailed, terminated(0), metadata).disruption;
  };
  EXPECT_THAT(deleted_at("09"), HasSubstr("deleted"));
  EXPECT_EQ(deleted_at("11"), "");
}

TEST(PodState, AProbeKilledOnlyWhatHadBeenUnreadyForLong) {
  const auto has_failed_if_unready_at = [](std::string_view time, Duration start_within) {
    const std::string status = fmt::format(
        R"({}, "conditions": [{{"type": "ContainersReady", "lastTransitionTime": "2027-01-01T{}Z"}}])",
        kFailed, time);
    return has_failed(pod_with(status, terminated(143)),
                      {.port = "http", .period = 3s, .start_within = start_within});
  };
  EXPECT_TRUE(has_failed_if_unready_at("10:00:04", 1min));
  EXPECT_FALSE(has_failed_if_unready_at("10:00:10", 1s));
  EXPECT_TRUE(has_failed_if_unready_at("09:59:58", 10s));
  EXPECT_FALSE(has_failed_if_unready_at("09:59:58", 1min));
}

TEST(PodState, ANodeAtItsLimitOfPodsIsWaitedFor) {
  const auto lacking = [](std::string_view what) {
    return pod_with(fmt::format(R"("conditions": [
        {{"type": "PodScheduled", "status": "False", "message": "0/2 nodes: 1 {}"}}])",
                                what),
                    "");
  };

  EXPECT_FALSE(lacking("Too many pods").is_unschedulable);
  EXPECT_TRUE(lacking("Insufficient cpu").is_unschedulable);
}

TEST(PodState, ABusyNodeIsWaitedFor) {
  const auto pull = [](std::string_view message) {
    return pod_with(
        kPending,
        fmt::format(R"("waiting": {{"reason": "ErrImagePull", "message": "{}"}})", message));
  };
  EXPECT_EQ(pull("not found").ending->cause, Reason::image);
  EXPECT_FALSE(pull("pull QPS exceeded").ending);
  EXPECT_EQ(pull("pull QPS exceeded").progress,
            "its pod is Pending: ErrImagePull: pull QPS exceeded");
}

TEST(PodState, OnlyALastingFaultEndsAJobBeforeItsStart) {
  struct Case {
    std::string_view reason;
    std::string_view message;
    bool is_lasting = false;
  };
  const std::vector<Case> cases{
      {"ErrImagePull", "failed to copy: 429 Too Many Requests"},
      {"ErrImagePull", "received unexpected HTTP status: 503 Service Unavailable"},
      {"ErrImagePull", "failed to copy: read: connection reset by peer"},
      {"ErrImagePull", "failed to authorize: 401 Unauthorized", true},
      {"ImagePullBackOff", R"(Back-off pulling image \"lab/tool:1\")"},
      {"ImagePullBackOff", R"(Back-off pulling image \"a\": ErrImagePull: pull QPS exceeded)"},
      {"ImagePullBackOff", R"(Back-off pulling image \"a\": ErrImagePull: not found)", true},
      {"CreateContainerError", "error reserving ctr name k8s_job for id 5c: name is reserved"},
      {"CreateContainerError", "no command specified", true}};
  for (const auto& [reason, message, is_lasting] : cases) {
    const std::string state =
        fmt::format(R"("waiting": {{"reason": "{}", "message": "{}"}})", reason, message);
    EXPECT_EQ(pod_with(kPending, state).ending.has_value(), is_lasting) << message;
  }
}

TEST(PodState, AStartThatABusyRuntimeBrokeOffIsTriedAgain) {
  const PodState pod = pod_with(kFailed, R"("terminated": {"exitCode": 128, "reason": "StartError",
      "message": "failed to create containerd task: context canceled",
      "startedAt": "1970-01-01T00:00:00Z"})");

  EXPECT_EQ(pod.ending->cause, Reason::refused);
  EXPECT_FALSE(pod.started_at);
}

// The third line is older than the second, as happens between output and error.
const std::vector<std::string> kLines{
    "2027-01-01T10:00:00.100000000Z one two\n", "2027-01-01T11:00:05.300000000+01:00 \r\n",
    "2027-01-01T10:00:05.299000000Z error\n", "2027-01-01T10:00:05.300000000Z same time\n",
    "2027-01-01T10:00:09.000000000Z no end"};
constexpr std::string_view kOutput = "one two\n\r\nerror\nsame time\nno end";

/// What the kubelet sends for the cursor's `since`.
std::string stream_for(const LogCursor& cursor) {
  const std::size_t first = cursor.since() >= "2027-01-01T10:00:01" ? 1 : 0;
  std::string stream;
  for (std::size_t line = first; line < kLines.size(); ++line) {
    stream += kLines[line];
  }
  return stream;
}

TEST(LogCursor, AStreamMayBreakAnywhereTwice) {
  const std::size_t size = stream_for(LogCursor({})).size();
  for (std::size_t first_cut = 0; first_cut <= size; ++first_cut) {
    for (std::size_t second_cut = 0; second_cut <= size; second_cut += 7) {
      std::string output;
      LogPosition position;
      for (const std::size_t cut : {first_cut, second_cut, size}) {
        LogCursor cursor(position);
        const std::string stream = stream_for(cursor).substr(0, cut);
        output += cursor.take(stream.substr(0, stream.size() / 2));
        output += cursor.take(stream.substr(stream.size() / 2));
        position = cursor.position();
      }
      ASSERT_EQ(output, kOutput) << first_cut << ", " << second_cut;
    }
  }
}

TEST(LogCursor, OutputThatWasWrittenButNotNotedIsNotRepeated) {
  LogCursor cursor({.size = 12});

  EXPECT_EQ(cursor.take(stream_for(cursor)), kOutput.substr(12));
}

TEST(LogCursor, AGapIsMarked) {
  LogCursor first({});
  first.take(kLines.front());

  EXPECT_THAT(LogCursor(first.position()).take(kLines.back()),
              testing::ContainsRegex("dropped some output.*\nno end"));
}

TEST(LogCursor, TheKubeletsComplaintIsNoOutput) {
  LogCursor cursor({});

  EXPECT_EQ(cursor.take("unable to retrieve container logs"), "");
  EXPECT_TRUE(cursor.has_failed());
}

TEST(LogCursor, TheRestOfALongLineFromBeforeTheMarkIsPassedOver) {
  LogCursor first({});
  first.take(kLines.front());

  for (const std::string& rest :
       {"\n"s, "done\n"s, "97% 98%\r\n"s, std::string(20000, '#') + '\n'}) {
    LogCursor cursor(first.position());
    const std::string stream = rest + kLines.front() + kLines.back();
    std::string output = cursor.take(stream.substr(0, rest.size() / 2));
    output += cursor.take(stream.substr(rest.size() / 2));
    cursor.end();

    EXPECT_EQ(output, "no end");
    EXPECT_FALSE(cursor.has_failed());
  }
}

TEST(LogCursor, AComplaintInAResumedStreamIsKnownByItsEnd) {
  LogCursor first({});
  first.take(kLines.front());
  LogCursor cursor(first.position());

  EXPECT_EQ(cursor.take("unable to retrieve container logs"), "");
  cursor.end();
  EXPECT_TRUE(cursor.has_failed());
}

constexpr Time kStart{1000s};

void carry_out(StopPlan& plan, Action action, Delivery delivery, Time now) {
  ASSERT_EQ(plan.next().value().action, action);
  plan.begin(action);
  plan.conclude(action, delivery, now);
}

TEST(StopPlan, TheGraceCountsFromTheSignalThatArrived) {
  StopPlan plan(kStart, 30s);
  plan.obey({.stop_within = 30s}, kStart);

  carry_out(plan, Action::signal, Delivery::failed, kStart);
  carry_out(plan, Action::signal, Delivery::done, kStart + 1min);
  EXPECT_EQ(plan.next(), (Step{Action::kill, kStart + 90s}));

  plan.obey({.stop_within = 0s}, kStart + 61s);
  carry_out(plan, Action::kill, Delivery::no_shell, kStart + 61s);
  EXPECT_EQ(plan.next(), (Step{Action::remove, kStart + 61s}));
}

TEST(StopPlan, ALimitThatChangesWhileItsTimerIsSetGetsAnother) {
  StopPlan plan(kStart, 30s);
  plan.obey({.time_limit = 1h}, kStart);
  plan.begin(Action::set_timer);
  plan.obey({.time_limit = 2h}, kStart);
  plan.conclude(Action::set_timer, Delivery::done, kStart);

  carry_out(plan, Action::set_timer, Delivery::done, kStart);
  plan.check_time(kStart + 1h);
  EXPECT_EQ(plan.next(), std::nullopt);
  plan.check_time(kStart + 2h);
  EXPECT_TRUE(plan.has_timed_out());
}

TEST(StopPlan, AnImageWithoutAShellIsAskedOnce) {
  StopPlan plan(kStart, 30s);
  plan.obey({.time_limit = 1h, .warning = Warning{.before = 1min}}, kStart);

  carry_out(plan, Action::set_timer, Delivery::no_shell, kStart);

  EXPECT_EQ(plan.next(), std::nullopt);
}

}  // namespace
}  // namespace corq::exec::kubernetes
