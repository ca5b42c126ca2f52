#include "api/originals.h"

#include <fmt/core.h>

#include <algorithm>

#include "api/handlers.h"
#include "api/job_rules.h"
#include "api/notify_rules.h"
#include "model/field_error.h"
#include "os/machine.h"
#include "spec/job_options.h"
#include "spec/json.h"
#include "spec/likeness.h"
#include "spec/masking.h"
#include "spec/quantities.h"
#include "store/environment_rows.h"

namespace corq::api {
namespace {

using spec::Sight;
using spec::Value;

spec::Json options_of(const Call& call, Job job, Sight sight) {
  const Backend& backend = call.backend;
  if (job.spec.batch && sight == Sight::stranger) {
    throw forbidden(fmt::format("job {} is a batch job, whose script only {} may see",
                                number_of(job.id), job.user));
  }
  bool is_literal = false;
  const std::optional<ExperimentId> experiment = job.spec.trial->experiment;
  if (experiment) {
    const std::shared_ptr<const Blueprint> blueprint = backend.reader.blueprint(*experiment);
    const JobId first = backend.reader.find(*experiment).value().first_job;
    job.spec = spec::with_placeholders(std::move(job.spec), *blueprint,
                                       number_of(job.id) - number_of(first));
    is_literal = blueprint->is_literal;
  }
  const std::shared_ptr<const Roster> roster = backend.controller.roster();
  spec::Json options =
      spec::options_like(job, experiment.has_value(),
                         {defaults_for_caller(call, job.spec.team), roster->templates,
                          os::wall_now(), home_of(backend.server, call.caller.user)},
                         sight);
  if (is_literal) {
    options["literal"] = true;
  }
  return options;
}

bool holds_mask(const Value& value) {
  return value.text.find(spec::kMask) != std::string::npos ||
         std::ranges::any_of(value.items, holds_mask);
}

/// The job would run with the stars in place of the secret.
void refuse_masks(const std::vector<Value>& options, const Job& original) {
  for (const Value& option : options) {
    if (holds_mask(option) && spec::find_option(options, option.name()) == &option) {
      const std::string message = fmt::format(
          "{} stands for a secret of job {}, which is never shown; use a variable in its place",
          spec::kMask, number_of(original.id));
      throw FieldError(option.name(), option.error(message));
    }
  }
}

/// Whether the text is in what every user sees of the job.
bool shows(const JobSpec& job, const std::string& text) {
  const JobSpec shown = spec::masked(job);
  JobSpec hidden = shown;
  hidden.terms.edit().secrets = {{"TEXT", text}};
  hidden = spec::masked(std::move(hidden));
  return hidden.name != shown.name || hidden.command != shown.command ||
         hidden.roles != shown.roles || hidden.output != shown.output ||
         hidden.routine != shown.routine;
}

std::vector<std::string> names_in(const Variables& variables) {
  std::vector<std::string> names;
  for (const auto& [name, value] : variables) {
    names.push_back(name);
  }
  return names;
}

}  // namespace

std::string environment_of(const Call& call, const Job& job) {
  std::string environment;
  call.backend.reader.read([&](store::Database& database) {
    environment = store::select_environment(database, job.id);
  });
  return environment;
}

void lay_over_original(const Call& call, Wish& wish) {
  spec::Submission& submission = wish.submission;
  std::vector<Value>& options = submission.options;
  const Value* like = spec::find_option(options, "like");
  if (like == nullptr) {
    return;
  }
  const Job original = call.backend.reader.get(like->parse(spec::parse_job_id));
  const bool is_own = original.user == call.caller.user;
  spec::Json inherited = options_of(call, original, is_own ? Sight::whole : Sight::stranger);
  if (spec::has_option(options, "command")) {
    inherited.erase("tasks");
  }
  if (wish.is_experiment) {
    // Its jobs have indices of their own.
    inherited.erase("array");
  }
  const std::vector<Value> below = spec::read_json(spec::dump_json(inherited), "").items;
  std::erase_if(options, [](const Value& option) { return option.name() == "like"; });
  options.insert(options.begin(), below.begin(), below.end());
  wish.original_inputs = original.spec.routine->inputs;
  if (!original.spec.terms->secrets.empty()) {
    refuse_masks(options, original);
  }

  if (!is_own) {
    wish.warnings.push_back(fmt::format(
        "job {} is {}'s, so its folder, environment, variables and secrets are left out",
        number_of(original.id), original.user));
    return;
  }
  wish.original_secrets = original.spec.terms->secrets;
  submission.caller.umask = original.spec.umask;
  if (std::string environment = environment_of(call, original); !environment.empty()) {
    submission.caller.environment = std::move(environment);
  }
}

void settle_with_original(const Wish& wish, JobSpec& job) {
  spec::restore_inputs(job, wish.original_inputs);
  for (const auto& [name, value] : wish.original_secrets) {
    const auto kept = job.terms->secrets.find(name);
    if ((kept == job.terms->secrets.end() || kept->second != value) && shows(job, value)) {
      throw invalid("secret",
                    fmt::format("the earlier value of {} stands in the job's command, name or "
                                "paths, where every user would now see it; replace it there too",
                                name));
    }
  }
}

std::string borrow_environment(const Call& call, const Value& id) {
  const Job lender = call.backend.reader.get(id.parse(spec::parse_job_id));
  if (lender.user != call.caller.user) {
    throw forbidden(fmt::format("job {} is {}'s; only its owner may use its environment",
                                number_of(lender.id), lender.user));
  }
  if (names_image(lender.spec)) {
    throw invalid(
        fmt::format("job {} has an image, and so no environment of yours", number_of(lender.id)));
  }
  return environment_of(call, lender);
}

net::Response get_job_submission(const Call& call) {
  const Job job = call.backend.reader.get(call.job);
  const bool is_own = job.user == call.caller.user;
  spec::ObjectWriter writer;
  writer("user", job.user);
  writer.raw("options", options_of(call, job, is_own ? Sight::masked : Sight::stranger));
  writer("variables", names_in(is_own ? job.spec.env : Variables()));
  writer("secrets", names_in(is_own ? job.spec.terms->secrets : Variables()));
  return json_response(writer.take());
}

}  // namespace corq::api
