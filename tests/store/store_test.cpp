#include "store/store.h"

#include <gmock/gmock.h>

#include <fstream>
#include <sstream>

#include "os/digest.h"
#include "store/postgres_cluster.h"
#include "store/reader.h"
#include "support/samples.h"
#include "support/scoped.h"

namespace corq::store {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;
using testing::ThrowsMessage;

Job queued_job(std::int64_t id, const std::string& user = "u1", const std::string& name = "") {
  return lifecycle::submit(JobId{id}, user, {.name = name}, kNoon);
}

Job cancelled_job(std::int64_t id, Time at = kNoon) {
  Job cancelled = queued_job(id);
  lifecycle::cancel(cancelled, /*force=*/false, at);
  return cancelled;
}

TEST(StoredFixture, KeepsItsPastRuns) {
  const TemporaryFolder folder;
  const std::string path = folder.file("corq.db");
  std::ostringstream dump;
  dump << std::ifstream(CORQ_SOURCE_DIR "/tests/fixtures/schema-3.sql").rdbuf();
  Database(path, Database::Access::write).execute(dump.str());

  const RunKind kind{3148125188, whole_gpus(1), whole_cpus(1), 1h};
  EXPECT_THAT(Store(path).past_runs(), ElementsAre(Pair("root", PastRuns{{1, kind, 2006ms}})));
}

class Stored : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "PostgreSQL") {
      PostgresCluster::need();
    }
    if (!IsSkipped() && !HasFailure()) {
      path = new_address();
      reopen();
      reader.emplace(path);
    }
  }

  std::string new_address() const {
    return GetParam() == "SQLite" ? folder.file(os::random_token()) : PostgresCluster::new_schema();
  }

  void add(const Job& added, const std::string& environment = "",
           const std::optional<RequestKey>& request = std::nullopt) {
    Transaction transaction = store->begin();
    store->insert(added, environment, request);
    transaction.commit();
  }

  void reopen() { store.emplace(path, Claim{.patience = 10s}); }
  Database second_connection() const { return {path, Database::Access::write}; }

  std::vector<std::int64_t> listed(const JobFilter& filter, const Page& page = {.limit = 100}) {
    std::vector<std::int64_t> ids;
    for (const Job& found : reader->list(filter, page)) {
      ids.push_back(number_of(found.id));
    }
    return ids;
  }

  TemporaryFolder folder;
  std::string path;
  std::optional<Store> store;
  std::optional<Reader> reader;
};

class StoredInAFile : public Stored {};

std::string engine_of(const testing::TestParamInfo<std::string>& test) {
  return test.param;
}

INSTANTIATE_TEST_SUITE_P(Engines, Stored, testing::Values("SQLite", "PostgreSQL"), engine_of);
INSTANTIATE_TEST_SUITE_P(Engines, StoredInAFile, testing::Values("SQLite"), engine_of);

TEST_P(Stored, TheLatestFinishedJobsComeInTheirOrder) {
  for (Job each : {cancelled_job(1), cancelled_job(2), queued_job(3), cancelled_job(4)}) {
    each.spec.name = "job" + std::to_string(number_of(each.id));
    add(each);
  }
  std::vector<std::string> names;

  store->for_each_lately_finished(3, [&](const JobSpec& found) { names.push_back(found.name); });

  EXPECT_THAT(names, ElementsAre("job2", "job4"));
}

TEST_P(Stored, AWholeJobSurvivesARestart) {
  const Job eventful = eventful_job(JobId{1});
  add(eventful);

  reopen();

  EXPECT_EQ(store->load(JobId{1}), eventful);
  EXPECT_EQ(reader->find(JobId{1}), eventful);
  EXPECT_EQ(reader->find(JobId{2}), std::nullopt);
}

TEST_P(Stored, EveryUpdateLeavesWhatMemoryHolds) {
  const JobId id{1};
  Job live = lifecycle::submit(id, "u1", full_spec(), kNoon);
  add(live);
  const auto start = [&] { lifecycle::start(live, {full_placement()}, kNoon); };
  const std::vector<std::function<void()>> steps{
      start,
      [&] {
        lifecycle::observe(live, {id, 1, 0}, full_status(), kNoon);
      },
      start,
      [&] {
        // One batch can close an attempt and open the next.
        lifecycle::observe(live, {id, 2, 0}, report::exited(1), kNoon);
        start();
      },
      [&] { lifecycle::cancel(live, /*force=*/true, kNoon); },
      [&] {
        lifecycle::observe(live, {id, 3, 0}, report::exited(137), kNoon);
      },
      [&] { lifecycle::retry(live, {.name = "again"}, "name again", kNoon); },
  };

  for (const auto& step : steps) {
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): the step changes it.
    const Job before = live;
    step();
    Transaction transaction = store->begin();
    store->update(live, before);
    transaction.commit();

    ASSERT_EQ(store->load(id), live) << live.message;
  }
  EXPECT_THAT(listed({.name = "again"}), ElementsAre(1));
}

TEST_P(Stored, WhatIsNotCommittedIsNeitherSeenNorKept) {
  {
    const Transaction abandoned = store->begin();
    store->insert(queued_job(1), "", std::nullopt);

    EXPECT_THAT(listed({}), IsEmpty());
  }

  EXPECT_EQ(store->load(JobId{1}), std::nullopt);
}

TEST_P(Stored, OnlyUnfinishedJobsAreRecovered) {
  add(queued_job(1));
  add(cancelled_job(2));
  add(eventful_job(JobId{3}));

  std::vector<Job> recovered;
  store->for_each_unfinished([&](Job found) { recovered.push_back(std::move(found)); });

  EXPECT_THAT(recovered, testing::UnorderedElementsAre(queued_job(1), eventful_job(JobId{3})));
}

TEST_P(Stored, TheLastIdOutlivesItsJob) {
  EXPECT_EQ(store->last_id(), JobId{0});
  add(queued_job(41));

  second_connection().execute("DELETE FROM events; DELETE FROM jobs");
  reopen();

  EXPECT_EQ(store->last_id(), JobId{41});
}

TEST_P(Stored, JobsWithTheSameEnvironmentShareOneCopy) {
  const std::string shared = "A=1\0RAW=\xff\0"s;
  add(queued_job(1), shared);
  add(queued_job(2), "");
  add(queued_job(3), shared);
  add(queued_job(4), "");

  EXPECT_EQ(store->environment_of(JobId{3}), shared);
  EXPECT_EQ(store->environment_of(JobId{4}), "");
  EXPECT_EQ(second_connection().number("SELECT count(*) FROM environments"), 2);
}

TEST_P(Stored, ARequestKeyBelongsToItsUser) {
  add(queued_job(1, "u1"), "", RequestKey{"key", "digest"});

  EXPECT_THAT(store->find_request("u1", "key"), testing::Optional(Pair(JobId{1}, "digest")));
  EXPECT_EQ(store->find_request("u2", "key"), std::nullopt);
}

TEST_P(Stored, AnyBytesComeBack) {
  const std::string bytes = "a\0\xff\\x00'?$1"s;
  Job odd = queued_job(1, bytes, "caf\xc3\xa9"s + '\0');
  odd.message = odd.history.at(0).message = odd.caps.time_set_for = bytes;
  add(odd, bytes, RequestKey{bytes, bytes});
  add(queued_job(2, "a"));

  reopen();

  EXPECT_EQ(reader->find(odd.id), odd);
  EXPECT_EQ(store->environment_of(odd.id), bytes);
  EXPECT_THAT(store->find_request(bytes, bytes), testing::Optional(Pair(odd.id, bytes)));
  EXPECT_THAT(listed({.user = bytes, .name = odd.spec.name}), ElementsAre(1));
}

TEST_P(Stored, AFailedTransactionLeavesNothingAndTheNextOneWorks) {
  add(queued_job(1));
  const auto add_two = [&](std::int64_t second) {
    Transaction transaction = store->begin();
    store->insert(queued_job(2), "NEW=1", std::nullopt);
    store->insert(queued_job(second), "NEW=1", std::nullopt);
    store->set_past_use({"team"}, {1, kNoon});
    transaction.commit();
  };

  EXPECT_THROW(add_two(1), std::runtime_error);
  EXPECT_FALSE(store->is_in_doubt());
  EXPECT_THAT(listed({}), ElementsAre(1));

  add_two(3);
  EXPECT_THAT(listed({}), ElementsAre(1, 2, 3));
  EXPECT_EQ(store->environment_of(JobId{2}), "NEW=1");
}

TEST_P(Stored, ALargeBatchIsKeptWhole) {
  std::vector<Job> jobs;
  {
    Transaction transaction = store->begin();
    for (std::int64_t id = 1; id <= 150; ++id) {
      jobs.push_back(queued_job(id));
      jobs.back().message.assign(20'000, 'x');
      store->insert(jobs.back(), "", std::nullopt);
    }
    transaction.commit();
  }

  std::vector<Job> recovered;
  store->for_each_unfinished([&](Job found) { recovered.push_back(std::move(found)); });

  EXPECT_TRUE(recovered == jobs);
  EXPECT_EQ(listed({}, {.limit = 1000}).size(), jobs.size());
}

TEST_P(Stored, TheRosterAndThePastAreReplacedRowByRow) {
  Roster before;
  before.teams = {{"vision", {.name = "vision"}}, {"gone", {.name = "gone"}}};
  Roster after;
  after.teams = {{"vision", {.name = "vision", .max_time = 2h}}};
  const Account account{"vision", "u\xff"};
  const RunKind kind{4'000'000'000, whole_gpus(1), whole_cpus(1), 1h};
  const PastRuns older{{1, kind, 1s}, {2, kind, 2s}};
  const PastRuns newer{{2, kind, 2s}, {3, {}, 3s}};

  {
    Transaction transaction = store->begin();
    store->update(before, {});
    store->update(after, before);
    store->set_past_use(account, {1, kNoon - 1s});
    store->set_past_use(account, {0.1, kNoon});
    store->update_past_runs("u1", older, {});
    store->update_past_runs("u1", newer, older);
    transaction.commit();
  }
  reopen();

  EXPECT_EQ(store->roster(), after);
  EXPECT_THAT(store->past_use(), ElementsAre(Pair(account, testing::FieldsAre(0.1, kNoon))));
  EXPECT_THAT(store->past_runs(), ElementsAre(Pair("u1", newer)));
}

TEST_P(Stored, FiltersCombine) {
  add(queued_job(1, "u1", "train"));
  add(cancelled_job(2, kNoon - 1ms));
  add(queued_job(3, "u2", "train"));
  add(cancelled_job(4, kNoon));

  EXPECT_THAT(listed({}), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(listed({.states = {JobState::cancelled}}), ElementsAre(2, 4));
  EXPECT_THAT(listed({.since = kNoon}), ElementsAre(1, 3, 4));
  EXPECT_THAT(listed({.user = "u2"}), ElementsAre(3));
  EXPECT_THAT(listed({.name = "train"}), ElementsAre(1, 3));
  EXPECT_THAT(listed({.name = "tr%"}), IsEmpty());
  EXPECT_THAT(listed({{JobState::queued}, kNoon, "u1", "train"}), ElementsAre(1));
}

TEST_P(Stored, PagesRunAcrossStatesInEitherOrder) {
  for (std::int64_t id = 1; id <= 5; ++id) {
    add(id % 2 == 0 ? cancelled_job(id) : queued_job(id));
  }
  const JobFilter both{.states = {JobState::cancelled, JobState::queued}};

  EXPECT_THAT(listed(both, {.limit = 3}), ElementsAre(1, 2, 3));
  EXPECT_THAT(listed(both, {.limit = 3, .after = JobId{3}}), ElementsAre(4, 5));
  EXPECT_THAT(listed(both, {.limit = 3, .after = JobId{5}}), IsEmpty());
  EXPECT_THAT(listed(both, {.limit = 3, .newest_first = true}), ElementsAre(5, 4, 3));
  EXPECT_THAT(listed(both, {.limit = 3, .newest_first = true, .after = JobId{3}}),
              ElementsAre(2, 1));
}

TEST_P(Stored, EachDatabaseKeepsAnInstallationIdOfItsOwn) {
  const std::string first = store->installation();

  reopen();

  EXPECT_EQ(store->installation(), first);
  EXPECT_NE(Store(new_address()).installation(), first);
}

TEST_P(StoredInAFile, TheDatabaseIsInWalMode) {
  EXPECT_EQ(second_connection().number("SELECT journal_mode = 'wal' FROM pragma_journal_mode"), 1);
}

TEST_P(StoredInAFile, ADatabaseOfANewerVersionIsRefused) {
  second_connection().execute("PRAGMA user_version = 9999");

  EXPECT_THAT([&] { reopen(); }, ThrowsMessage<std::runtime_error>(HasSubstr("a newer corq")));
}

TEST_P(StoredInAFile, AnotherProgramsDatabaseIsRefusedAndLeftAlone) {
  path = folder.file("foreign.db");
  second_connection().execute("CREATE TABLE notes (body TEXT)");
  const std::optional<std::string> before = os::try_read_file(path);

  EXPECT_THAT([&] { reopen(); }, ThrowsMessage<std::runtime_error>(HasSubstr("not a corq")));
  EXPECT_EQ(os::try_read_file(path), before);
}

TEST_P(StoredInAFile, AFileThatIsNoDatabaseIsRefusedByName) {
  path = folder.file("notes.txt");
  os::replace_file(path, std::string(4096, 'x'));

  EXPECT_THAT([&] { reopen(); }, ThrowsMessage<std::runtime_error>(HasSubstr("notes.txt")));
}

}  // namespace
}  // namespace corq::store
