#include "api/submission_reading.h"

#include <fmt/core.h>

#include <filesystem>

#include "api/job_rules.h"
#include "api/originals.h"
#include "api/submissions.h"
#include "model/field_error.h"
#include "os/process.h"
#include "spec/sweep/experiment_options.h"
#include "spec/uploads.h"

namespace corq::api {
namespace {

Wish wish_for(const Call& call, spec::Submission submission) {
  Wish wish{.submission = std::move(submission)};
  wish.is_experiment = spec::makes_experiment(wish.submission.options);
  blaming("like", [&] { lay_over_original(call, wish); });
  return wish;
}

/// Unlike a script, its author cannot say where `pip install --user` has put their programs,
/// nor where the corq is that `corq report` needs.
spec::Caller login_with_own_programs(const Call& call) {
  const std::string& user = call.caller.user;
  const std::string home = home_of(call.backend.server, user);
  const std::string beside_corq = std::filesystem::read_symlink(os::kOwnBinary).parent_path();
  return {.folder = home,
          .environment = fmt::format(
              "HOME={1}{0}USER={2}{0}PATH={1}/.local/bin:/usr/local/bin:/usr/bin:/bin:{3}{0}", '\0',
              home, user, beside_corq)};
}

std::vector<spec::Value> options_in_file(const spec::Value& body, spec::Uploads& uploads) {
  if (const spec::Value* attachments = member_of(body, "attachments")) {
    for (const spec::Value& attachment : attachments->as_list()) {
      uploads.add(attachment);
    }
  }
  const spec::Value* file = member_of(body, "file");
  return file == nullptr ? std::vector<spec::Value>()
                         : spec::read_job_file(uploads.add(*file), uploads);
}

}  // namespace

Wish read_prepared_wish(const Call& call) {
  return wish_for(call, spec::read_submission(call.body(), plain_login(call)));
}

Wish read_written_wish(const Call& call) {
  const spec::Value body = call.body();
  body.as_record({"options", "file", "attachments", "environment_of"});
  spec::Uploads uploads;
  std::vector<spec::Value> options =
      blaming("file", [&] { return options_in_file(body, uploads); });
  if (const spec::Value* own = member_of(body, "options")) {
    std::ranges::copy(spec::options_in(*own, spec::submission_keys()), std::back_inserter(options));
  }

  Wish wish =
      wish_for(call, {spec::inlined(std::move(options), uploads), login_with_own_programs(call)});
  if (const spec::Value* lender = member_of(body, "environment_of")) {
    wish.submission.caller.environment =
        blaming("environment_of", [&] { return borrow_environment(call, *lender); });
  }
  wish.is_written = true;
  std::ranges::copy(uploads.warnings(), std::back_inserter(wish.warnings));
  return wish;
}

}  // namespace corq::api
