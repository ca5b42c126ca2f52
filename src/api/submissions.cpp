#include "api/submissions.h"

#include <fmt/core.h>

#include <algorithm>

#include "api/job_rules.h"
#include "api/membership.h"
#include "api/notify_rules.h"
#include "model/field_error.h"
#include "os/crypto.h"
#include "os/digest.h"
#include "os/machine.h"
#include "spec/bulk.h"
#include "spec/json.h"
#include "spec/limits.h"
#include "spec/masking.h"

namespace corq::api {
namespace {

constexpr std::size_t kLongestKey = 255;
constexpr std::size_t kSecretBytes = 24;

/// Whether `require_container` would say the same of both. A list may have thousands that are
/// alike.
bool needs_same_access(const JobSpec& one, const JobSpec& other) {
  return one.container == other.container && one.workdir == other.workdir &&
         one.snapshot == other.snapshot && one.output == other.output &&
         one.routine == other.routine && one.ports == other.ports &&
         one.resources == other.resources && one.roles == other.roles &&
         one.replicas == other.replicas && one.node_selector == other.node_selector;
}

void admit_stages(const Call& call, const std::string& team, Application& application) {
  const JobSpec* admitted = nullptr;
  for (Stage& stage : application.request.blueprint.stages) {
    if (!stage.spec.team.empty() && stage.spec.team != team) {
      throw invalid(fmt::format("{}: all jobs of an experiment have one team; name it at the top",
                                stage.name));
    }
    stage.spec.team = team;
    require_priority(call, stage.spec);
    give_secret(stage.spec);
    if (admitted != nullptr && needs_same_access(stage.spec, *admitted)) {
      continue;
    }
    admitted = &stage.spec;
    for (std::string& warning : require_container(call.backend, call.caller.user, stage.spec)) {
      if (std::ranges::count(application.warnings, warning) == 0) {
        application.warnings.push_back(std::move(warning));
      }
    }
  }
}

/// Nothing if no stage has made a choice.
std::optional<Occasions> choice_of_all(const std::vector<Stage>& stages) {
  std::optional<Occasions> all;
  for (const Stage& stage : stages) {
    if (const std::optional<Occasions>& own = stage.spec.terms->notify) {
      (all ? *all : all.emplace()).insert(own->begin(), own->end());
    }
  }
  return all;
}

}  // namespace

spec::Caller plain_login(const Call& call) {
  const std::string& user = call.caller.user;
  const std::string home = home_of(call.backend.server, user);
  return {.folder = home,
          .environment = fmt::format("HOME={1}{0}USER={2}{0}PATH=/usr/local/bin:/usr/bin:/bin{0}",
                                     '\0', home, user)};
}

std::string team_for(const Call& call, const std::vector<spec::Value>& options) {
  const Membership membership(call);
  const spec::Value* named = spec::find_option(options, "team");
  return blaming("team", [&] {
    std::string team =
        named == nullptr ? membership.default_team() : named->parse(spec::parse_team_name);
    membership.require(team);
    return team;
  });
}

std::optional<store::RequestKey> request_key(const net::Request& request) {
  const std::optional<std::string> key = net::find_field(request.headers, "Idempotency-Key");
  if (key && (key->empty() || key->size() > kLongestKey)) {
    throw invalid(fmt::format("an Idempotency-Key has 1 to {} characters", kLongestKey));
  }
  return key ? std::optional(store::RequestKey{*key, os::digest(request.body)}) : std::nullopt;
}

spec::Drawing draw_up(const Call& call, const spec::Submission& submission, const std::string& team,
                      bool is_experiment) {
  const Backend& backend = call.backend;
  const std::shared_ptr<const Roster> roster = backend.controller.roster();
  return spec::draw_up(submission,
                       {defaults_for_caller(call, team), roster->templates, os::wall_now(),
                        home_of(backend.server, call.caller.user)},
                       is_experiment);
}

bool source_is_wanting(const JobSpec& job, const std::optional<spec::Source>& source) {
  return (job.snapshot && job.snapshot_dir.empty()) || (source && source->folder != job.workdir);
}

net::Response ask_for_source(const JobSpec& job, const std::vector<Place>& unmeasured) {
  spec::ObjectWriter wanted;
  wanted("folder", job.workdir)("snapshot", job.snapshot)("snapshot_limit", job.snapshot_limit);
  spec::Json inputs = spec::Json::array();
  for (const Place& place : unmeasured) {
    inputs.push_back(spec::ObjectWriter()("workspace", place.workspace)("path", place.path).take());
  }
  wanted.raw("inputs", std::move(inputs));
  return problem(
      428,
      "send the request again with a `source` for the job's folder; for a snapshot, copy "
      "the folder and name the copy in `source.snapshot_dir`; give the sizes of `inputs` in "
      "`source.input_sizes`",
      wanted.take());
}

void give_secret(JobSpec& job) {
  if (!job.ports.empty()) {
    job.secret = os::to_hex(os::random_bytes(kSecretBytes));
  }
}

void warn_of_each(net::Response& response, const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) {
    warn(response, warning);
  }
}

Application apply_for_experiment(const Call& call, const spec::Submission& submission) {
  const std::string team = team_for(call, submission.options);
  spec::Drawing drawing = draw_up(call, submission, team, true);
  Application application{{.experiment = {.user = call.caller.user,
                                          .name = std::move(drawing.name),
                                          .team = team,
                                          .rules = std::move(drawing.rules),
                                          .objective = std::move(drawing.objective)},
                           .blueprint = std::move(drawing.blueprint),
                           .request = request_key(call.request)}};
  admit_stages(call, team, application);
  const Blueprint& blueprint = application.request.blueprint;
  for (const Stage& stage : blueprint.stages) {
    spec::refuse_bulky_replicas(stage.spec, submission.caller.environment);
  }
  const JobSpec& first = blueprint.stages.front().spec;
  application.request.experiment.notify = choice_of_all(blueprint.stages);
  std::string& name = application.request.experiment.name;
  name = spec::masked(JobSpec{.name = name, .terms = first.terms}).name;
  if (size_of(blueprint.rows) * size_of(blueprint.stages.front().sweep) > 1 &&
      !first.output.empty() && !first.batch && first.output.find("{{") == std::string::npos) {
    application.warnings.emplace_back(
        "all jobs write to one --output, so their lines mix; put {{index}} or {{id}} in its path");
  }
  const auto has_image = [](const Stage& stage) { return names_image(stage.spec); };
  if (!std::ranges::all_of(blueprint.stages, has_image)) {
    application.request.environment = submission.caller.environment;
  }
  return application;
}

}  // namespace corq::api
