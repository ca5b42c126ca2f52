#include "model/letdown.h"

#include <gtest/gtest.h>

namespace corq {
namespace {

Job cancelled(Reason reason, Letdown letdown) {
  Job job;
  job.state = JobState::cancelled;
  job.reason = reason;
  job.message = describe_letdown("job 7", letdown);
  return job;
}

TEST(Letdown, IsReadBackFromTheMessage) {
  for (const Letdown letdown : {Letdown::did_not_succeed, Letdown::did_not_fail, Letdown::pruned}) {
    EXPECT_EQ(letdown_of(cancelled(Reason::dependency, letdown)), letdown);
  }
}

TEST(Letdown, IsNothingForAJobThatItsUserCancelled) {
  EXPECT_FALSE(letdown_of(cancelled(Reason::user, Letdown::pruned)).has_value());
}

}  // namespace
}  // namespace corq
