#include <fmt/core.h>

#include "api/handlers.h"
#include "api/job_rules.h"
#include "api/notify_rules.h"
#include "api/originals.h"
#include "api/repeats.h"
#include "api/submission_reading.h"
#include "api/submissions.h"
#include "model/field_error.h"
#include "os/machine.h"
#include "spec/bulk.h"
#include "spec/dependency_keys.h"
#include "spec/experiment_json.h"
#include "spec/job_options.h"
#include "spec/masking.h"
#include "spec/sweep/expansion.h"
#include "spec/sweep/placeholders.h"
#include "store/pruned_ids.h"

namespace corq::api {
namespace {

struct LoneJob {
  JobSpec spec;
  std::vector<Place> unmeasured;
};

LoneJob resolve(const Call& call, const spec::Submission& submission, const std::string& team) {
  if (!spec::needs_drawing(submission.options)) {
    return {spec::resolve(submission, defaults_for_caller(call, team), os::wall_now(),
                          home_of(call.backend.server, call.caller.user))};
  }
  const Blueprint blueprint = draw_up(call, submission, team, false).blueprint;
  LoneJob job{spec::member_spec(blueprint, 0, std::nullopt), spec::unmeasured_inputs(blueprint)};
  blaming("output", [&] { spec::refuse_unfilled_output(job.spec); });
  return job;
}

/// The one whose folder the client is to look at.
const JobSpec& job_with_source(const Blueprint& blueprint) {
  const JobSpec* chosen = &blueprint.stages.front().spec;
  for (const Stage& stage : blueprint.stages) {
    if (stage.spec.snapshot && chosen->snapshot && stage.spec.workdir != chosen->workdir) {
      throw invalid(
          fmt::format("{}: an experiment has one snapshot, and so one workdir for it", stage.name));
    }
    chosen = stage.spec.snapshot ? &stage.spec : chosen;
  }
  return *chosen;
}

/// Throws if the job with the largest inputs could never fit.
void check_grown_memory(const Blueprint& blueprint, control::Controller& controller) {
  std::optional<std::int64_t> largest;
  std::optional<Bytes> most;
  for (std::int64_t number = 0; !blueprint.input_sizes.empty() && number < blueprint.size();
       ++number) {
    if (blueprint.stages[blueprint.position_of(number).stage].spec.terms->memory_growth) {
      const std::optional<Bytes> memory = spec::member_inputs(blueprint, number).resources.memory;
      if (memory > most) {
        largest = number;
        most = memory;
      }
    }
  }
  if (largest) {
    controller.check(spec::member_spec(blueprint, *largest, std::nullopt));
  }
}

/// A page never gets the values of variables, which may be an earlier job's.
spec::Json show_for(const Wish& wish, JobSpec job) {
  if (wish.is_written) {
    for (auto& [name, value] : job.env) {
      value = spec::kMask;
    }
  }
  return spec::show_options(spec::masked(std::move(job)));
}

spec::Json show_dry_run(const Wish& wish, const control::NewExperiment& request,
                        const JobSpec& first) {
  spec::ObjectWriter writer;
  writer("kind", request.blueprint.kind).or_null("name", request.experiment.name);
  writer("jobs", request.blueprint.size())("deadline", request.experiment.rules.deadline);
  return writer.raw("first_job", show_for(wish, first)).take();
}

/// In the form of an experiment's, where the request could have been either.
spec::Json show_dry_run(const Wish& wish, const JobSpec& job) {
  if (!wish.is_written) {
    return show_for(wish, job);
  }
  spec::ObjectWriter writer;
  writer.raw("kind", "job").or_null("name", spec::masked(job).name);
  writer("jobs", 1).raw("deadline", spec::Json());
  return writer.raw("first_job", show_for(wish, job)).take();
}

void refuse_what_needs_the_folder(const JobSpec& job, const std::vector<Place>& unmeasured) {
  if (job.snapshot) {
    throw invalid("snapshot",
                  "only `corq submit` can copy your folder; use that, or turn the snapshot off");
  }
  if (!unmeasured.empty()) {
    throw invalid("memory",
                  "only `corq submit` can measure the inputs that the memory grows with; use that, "
                  "or give a fixed size");
  }
}

/// The loop would find that out too, but not in a job's dry run.
void require_dependencies(const Backend& backend, const std::vector<Dependency>& after) {
  for (const auto& [on, awaited] : after) {
    if (on.is_experiment ? !backend.reader.find(on.experiment()) : !backend.reader.find(on.job())) {
      throw FieldError(std::string(spec::key_for(awaited)), store::missing(backend.reader, on));
    }
  }
}

net::Response created(const Job& job) {
  net::Response response = job_response(job, 201);
  response.headers.emplace_back("Location", fmt::format("/api/v1/jobs/{}", number_of(job.id)));
  return response;
}

net::Response created(const Experiment& experiment) {
  net::Response response = json_response(spec::show_experiment(experiment), 201);
  response.headers.emplace_back("Location", "/api/v1/experiments/" + name_of(experiment.id));
  return response;
}

net::Response take_job(const Call& call, Wish wish) {
  const Backend& backend = call.backend;
  const std::string& user = call.caller.user;
  spec::Submission& submission = wish.submission;
  const std::string team = team_for(call, submission.options);
  auto [job, unmeasured] = resolve(call, submission, team);
  job.team = team;
  settle_with_original(wish, job);
  require_priority(call, job);
  spec::refuse_bulky_replicas(job, submission.caller.environment);
  std::vector<std::string> warnings = require_container(backend, user, job);
  warnings.insert(warnings.end(), wish.warnings.begin(), wish.warnings.end());
  if (wish.is_written) {
    refuse_what_needs_the_folder(job, unmeasured);
    require_dependencies(backend, job.terms->after);
  }
  const bool is_plain = job.container.image.empty();

  if (flag_in(call.query(), "dry_run") && unmeasured.empty()) {
    backend.controller.check(job);
    net::Response response = json_response(show_dry_run(wish, job));
    warn_of_each(response, warnings);
    warn_of_limits(response, backend, user, job, submission.options);
    return response;
  }
  if (source_is_wanting(job, submission.source) || !unmeasured.empty()) {
    backend.controller.check(job);
    return ask_for_source(job, unmeasured);
  }

  give_secret(job);
  if (names_image(job)) {
    submission.caller.environment.clear();
  }
  const Job accepted = backend.controller.submit(control::NewJob{
      .user = user,
      .spec = std::move(job),
      .environment = std::move(submission.caller.environment),
      .request = request_key(call.request),
  });
  net::Response response = created(accepted);
  warn_of_each(response, warnings);
  if (is_plain && accepted.spec.resources.memory && !backend.enforces_memory) {
    warn(response, "the memory is reserved, but its limit is not enforced; `corq nodes` says why");
  }
  warn_of_limits(response, backend, user, accepted.spec, submission.options);
  return response;
}

net::Response take_experiment(const Call& call, const Wish& wish) {
  const Backend& backend = call.backend;
  const spec::Submission& submission = wish.submission;
  auto [request, warnings] = apply_for_experiment(call, submission);
  for (Stage& stage : request.blueprint.stages) {
    settle_with_original(wish, stage.spec);
  }
  const JobSpec first = spec::member_spec(request.blueprint, 0, std::nullopt);
  const JobSpec& with_source = job_with_source(request.blueprint);
  const std::vector<Place> unmeasured = spec::unmeasured_inputs(request.blueprint);
  if (wish.is_written) {
    refuse_what_needs_the_folder(with_source, unmeasured);
    require_dependencies(backend, request.experiment.rules.after);
  }
  check_grown_memory(request.blueprint, backend.controller);

  net::Response response;
  if (flag_in(call.query(), "dry_run") && unmeasured.empty()) {
    backend.controller.check(request);
    response = json_response(show_dry_run(wish, request, first));
  } else if (source_is_wanting(with_source, submission.source) || !unmeasured.empty()) {
    backend.controller.check(request);
    return ask_for_source(with_source, unmeasured);
  } else {
    response = created(backend.controller.submit(std::move(request)));
  }
  warn_of_each(response, warnings);
  warn_of_each(response, wish.warnings);
  warn_of_limits(response, backend, call.caller.user, first, submission.options);
  return response;
}

net::Response submit(const Call& call, Queues queues, const std::function<net::Response()>& take) {
  return take_once(call, queues, take, [&](Subject first) {
    return first.is_experiment ? created(call.backend.experiment(first.experiment()))
                               : created(call.backend.job(first.job()));
  });
}

}  // namespace

net::Response submit_job(const Call& call) {
  return submit(call, Queues::job, [&] {
    Wish wish = read_prepared_wish(call);
    if (wish.is_experiment) {
      throw invalid("these options make an experiment; send them to /api/v1/experiments");
    }
    return take_job(call, std::move(wish));
  });
}

net::Response submit_experiment(const Call& call) {
  return submit(call, Queues::experiment,
                [&] { return take_experiment(call, read_prepared_wish(call)); });
}

net::Response submit_written(const Call& call) {
  return submit(call, Queues::either, [&] {
    Wish wish = read_written_wish(call);
    return wish.is_experiment ? take_experiment(call, wish) : take_job(call, std::move(wish));
  });
}

}  // namespace corq::api
