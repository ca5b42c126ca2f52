#include "sched/agenda.h"

#include <gmock/gmock.h>

#include "support/scenario.h"

namespace corq::sched {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::IsEmpty;

template <typename Item>
Item item_for(const std::vector<Item>& items, JobId id) {
  const auto found = std::ranges::find(items, id, &Item::job);
  if (found == items.end()) {
    throw std::logic_error("the agenda lacks job " + std::to_string(number_of(id)));
  }
  return *found;
}

ExpectedEnd end_of_running(const Scenario& s, JobId id) {
  return item_for(s.scheduler().agenda().running, id).end;
}

TEST(Agenda, ThePlannedPlaceIsWhereAndWhenTheJobThenStarts) {
  Scenario s(nodes(2, 4));
  const auto timed = [](int minutes) { return job().time(1min * minutes).grace(0s); };
  std::vector<JobId> ids;
  for (const int cards : {3, 2, 1, 4, 2, 1, 3, 1}) {
    const int minutes = 7 + 3 * static_cast<int>(ids.size());
    ids.push_back(s.submit(timed(minutes).gpus(cards)));
  }
  s.submit(timed(5).gpus(4).replicas(2));
  s.submit(timed(50).share(500));
  s.submit(timed(51).cpus(64));
  s.pass();

  const Agenda agenda = s.scheduler().agenda();
  while (!s.active().empty()) {
    s.wait(1min);
    s.end_overdue();
    s.pass();
  }

  ASSERT_GE(agenda.planned.size(), 5U);
  EXPECT_EQ(agenda.running.size() + agenda.planned.size(), s.jobs().size());
  for (const Agenda::Planned& planned : agenda.planned) {
    SCOPED_TRACE(number_of(planned.job));
    EXPECT_EQ(s.at(planned.job).started_at, planned.start.at);
    EXPECT_EQ(s.at(planned.job).finished_at, planned.end.at);
    for (std::size_t rank = 0; rank < planned.placements.size(); ++rank) {
      EXPECT_EQ(s.placement_of(planned.job, rank), planned.placements[rank]);
    }
  }
}

TEST(Agenda, ABackfilledJobEndsBeforeTheReservation) {
  Scenario s(nodes(1, 2));
  s.running(job().gpus(1).time(2h).grace(0s));
  s.running(job().gpus(1).time(1h).grace(0s));
  const JobId large = s.submit(job().gpus(2).time(3h).grace(0s));
  const JobId too_long = s.submit(job().gpus(1).time(90min).grace(0s));
  const JobId brief = s.submit(job().gpus(1).time(30min).grace(0s));
  s.pass();

  const Agenda agenda = s.scheduler().agenda();

  ASSERT_THAT(agenda.reserved, ElementsAre(Field(&Agenda::Reserved::job, large)));
  const Agenda::Reserved& reserved = agenda.reserved.front();
  EXPECT_EQ(reserved.from, kNoon + 2h);
  EXPECT_EQ(reserved.until, kNoon + 5h);
  EXPECT_EQ(reserved.placements.at(0).gpus.size(), 2U);
  EXPECT_EQ(item_for(agenda.planned, brief).end.at, kNoon + 90min);
  EXPECT_EQ(item_for(agenda.planned, large).start.at, reserved.from);
  EXPECT_EQ(item_for(agenda.planned, too_long).start.at, reserved.until);
}

TEST(Agenda, AReservationBehindJobsWithoutALimitHasNoTime) {
  Scenario s{nodes(1, 2), {.reserve_after = 10min}};
  s.running(job().gpus(1));
  const JobId large = s.submit(job().gpus(2));
  s.pass();
  EXPECT_THAT(s.scheduler().agenda().reserved, IsEmpty());

  s.pass(kNoon + 10min);

  const Agenda::Reserved reserved = item_for(s.scheduler().agenda().reserved, large);
  EXPECT_EQ(reserved.from, std::nullopt);
  EXPECT_EQ(reserved.placements.at(0).gpus.size(), 2U);
}

TEST(Agenda, AReservationWithinALimitHasATimeButNoPlace) {
  Scenario s(nodes(1, 16));
  s.add(team("a").quota(2));
  s.add(team("b").quota(8).user_limit(2));
  s.running(job().gpus(1).team("a").time(1h).grace(0s));
  s.running(job().gpus(1).team("b").time(2h).grace(0s));
  const JobId over_quota = s.submit(job().gpus(2).team("a"));
  const JobId over_limit = s.submit(job().gpus(2).team("b"));
  s.pass();

  const std::vector<Agenda::Reserved> reserved = s.scheduler().agenda().reserved;

  EXPECT_EQ(reserved.size(), 2U);
  EXPECT_EQ(item_for(reserved, over_quota).within, Agenda::Within::quota);
  EXPECT_EQ(item_for(reserved, over_quota).from, kNoon + 1h);
  EXPECT_THAT(item_for(reserved, over_quota).placements, IsEmpty());
  EXPECT_EQ(item_for(reserved, over_limit).within, Agenda::Within::user_limit);
  EXPECT_EQ(item_for(reserved, over_limit).from, kNoon + 2h);
}

TEST(Agenda, SaysWhatARunningJobsEndRestsOn) {
  Scenario s(nodes(1, 4));
  const JobId earlier = s.running(job().name("eval").gpus(1).time(9h));
  s.wait(20min);
  s.finish(earlier);
  const JobId again = s.running(job().name("eval").gpus(1).time(9h));
  const JobId limited = s.running(job().name("train").gpus(1).time(2h));
  const JobId endless = s.running(job().name("shell").gpus(1));

  EXPECT_EQ(end_of_running(s, again), (ExpectedEnd{s.now() + 20min, EndBasis::prediction}));
  EXPECT_EQ(end_of_running(s, limited), (ExpectedEnd{s.now() + 2h, EndBasis::limit}));
  EXPECT_EQ(end_of_running(s, endless), ExpectedEnd{});
}

TEST(Agenda, AnEndIsGuessedOnlyWhereAStartRestsOnIt) {
  Scenario s(nodes(1, 1));
  const JobId endless = s.running(job().gpus(1));
  EXPECT_EQ(end_of_running(s, endless).basis, EndBasis::unknown);

  const JobId next = s.submit(job().gpus(1));
  s.pass();

  EXPECT_EQ(end_of_running(s, endless), (ExpectedEnd{kNoon + 1h, EndBasis::guess}));
  EXPECT_EQ(item_for(s.scheduler().agenda().planned, next).start,
            (Estimate{.at = kNoon + 1h, .is_uncertain = true}));
}

TEST(Agenda, ABorrowerEndsWhenItsGpuIsReclaimed) {
  Scenario s(nodes(1, 1));
  s.add(team("a").quota(1));
  s.add(team("b"));
  const JobId borrower = s.running(job().gpus(1).team("b").preemptible().time(9h));
  const JobId owner = s.submit(job().gpus(1).team("a").begin(kNoon + 2h));
  s.pass();

  EXPECT_EQ(end_of_running(s, borrower), (ExpectedEnd{kNoon + 2h, EndBasis::preemption}));
  EXPECT_EQ(item_for(s.scheduler().agenda().planned, owner).start.at, kNoon + 2h);
}

TEST(Agenda, AGuessedPlaceIsNeverOneThatAnotherJobIsPlannedFor) {
  Scenario s(nodes(1, 2));
  s.running(job().gpus(1));
  s.running(job().gpus(1).time(90min));
  const JobId sure = s.submit(job().gpus(1));
  s.submit(job().gpus(1).time(5h));
  s.pass();

  const Agenda agenda = s.scheduler().agenda();

  EXPECT_THAT(agenda.planned, ElementsAre(Field(&Agenda::Planned::job, sure)));
  EXPECT_EQ(agenda.planned.at(0).start, s.scheduler().estimate(sure));
  EXPECT_EQ(agenda.unplanned.unpredictable, 1);
}

TEST(Agenda, CountsTheJobsThatAreTooFarBack) {
  Scenario s(nodes(1, 1));
  s.submit(2001, job().gpus(1).time(1h));
  s.pass();

  const Agenda agenda = s.scheduler().agenda();

  EXPECT_EQ(agenda.planned.size(), 500U);
  EXPECT_EQ(agenda.unplanned.far_back, 1500);
  EXPECT_EQ(agenda.unplanned.blocked, 0);
}

TEST(Agenda, PlansAheadThoughHundredsOfUsersEachHaveALongLine) {
  Scenario s(nodes(1, 1));
  for (int user = 0; user < 600; ++user) {
    s.submit(6, job().gpus(1).time(1h).user("u" + std::to_string(user)));
  }
  s.pass();

  EXPECT_EQ(s.scheduler().agenda().planned.size(), 500U);
}

TEST(Agenda, OnlyEstimatesMakeDoWithACostlyForecastThatIsOutOfDate) {
  Scenario s(nodes(300, 8));
  s.submit(2400, job().gpus(1).time(1h));
  const JobId first = s.submit(job().gpus(1).time(1h));
  s.pass();
  ASSERT_TRUE(s.scheduler().estimate(first));

  const JobId second = s.submit(job().gpus(1).time(1h));
  s.pass();
  EXPECT_FALSE(s.scheduler().estimate(second));
  s.pass(s.now() + 1s);
  EXPECT_TRUE(s.scheduler().estimate(second));

  s.submit(job().gpus(1).time(1h));
  s.pass();
  EXPECT_EQ(s.scheduler().agenda().planned.size(), 3U);
}

TEST(Agenda, CountsTheJobsThatCannotStartAsThingsStand) {
  Scenario s(nodes(1, 2));
  s.drain("n1", kNoon + 1h);
  s.submit(job().gpus(1).time(2h));
  s.submit(2, job().gpus(8));
  s.pass();

  const Agenda agenda = s.scheduler().agenda();

  EXPECT_THAT(agenda.planned, IsEmpty());
  EXPECT_EQ(agenda.unplanned.blocked, 1);
  EXPECT_EQ(agenda.unplanned.too_large, 2);
}

}  // namespace
}  // namespace corq::sched
