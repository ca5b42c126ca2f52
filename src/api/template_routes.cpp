#include <fmt/core.h>

#include "api/handlers.h"
#include "os/machine.h"
#include "spec/experiment_json.h"
#include "spec/job_templates.h"
#include "spec/quantities.h"
#include "spec/text.h"
#include "spec/user_templates.h"
#include "spec/written.h"

namespace corq::api {
namespace {

// The server holds all of them in memory, and any user may add some.
constexpr std::size_t kLargestTemplate = 64 * kKibibyte;
constexpr std::size_t kMostVersions = 1000;
constexpr std::size_t kMostBytesOfAUser = 8 * kMebibyte;
constexpr std::int64_t kMostRunning = 1'000'000;

spec::Json show_parameter(const spec::Parameter& parameter) {
  const auto bound = [](std::optional<double> limit) {
    return limit ? spec::show_value(fmt::format("{}", *limit)) : spec::Json();
  };
  spec::ObjectWriter writer;
  writer("name", parameter.name)("type", parameter.type)("default", parameter.fallback);
  writer("choices", parameter.choices).raw("min", bound(parameter.least));
  return writer.raw("max", bound(parameter.most))("description", parameter.description).take();
}

spec::Json show_template(const spec::TemplateName& wanted, const spec::Templates& templates) {
  const JobTemplate& record = spec::template_record(wanted.name, templates);
  const spec::UserTemplate source = spec::template_version(wanted, templates, os::wall_now());
  const TemplateVersion& version = record.versions.at(static_cast<std::size_t>(source.version - 1));
  spec::Json parameters = spec::Json::array();
  for (const spec::Parameter& parameter : source.parameters) {
    parameters.push_back(show_parameter(parameter));
  }
  spec::Json errors = spec::Json::array();
  for (const NamedError& error : source.errors) {
    spec::ObjectWriter writer;
    writer("exit_code", error.exit_code)("name", error.name)("message", error.message);
    errors.push_back(writer("retry", error.is_retried).take());
  }
  spec::ObjectWriter writer;
  writer("name", record.name)("version", source.version)("versions", std::ssize(record.versions));
  writer("owner", record.owner)("summary", source.summary)("paused", record.is_paused);
  writer("max_running", record.max_running)("added_at", version.added_at);
  writer.raw("parameters", std::move(parameters)).raw("errors", std::move(errors));
  return writer.raw("file", spec::parse_json(version.job)).take();
}

/// In the form of the others, with no version and no owner.
spec::Json show_built_in(const spec::Template& source, const ServerInfo& server) {
  std::string unused_places;
  const spec::Value file = spec::read_yaml(std::string(source.job), "");
  spec::ObjectWriter writer;
  writer.raw("name", source.name)("version", 0)("versions", 0);
  writer.raw("owner", "").raw("summary", source.summary)("paused", false);
  writer.raw("max_running", spec::Json())("added_at", server.started_at);
  writer.raw("parameters", spec::Json::array()).raw("errors", spec::Json::array());
  return writer.raw("file", spec::as_written(file, unused_places)).take();
}

/// Others' jobs run what it says.
void require_author(const Identity& caller, const JobTemplate& record) {
  if (!caller.is_admin && caller.user != record.owner) {
    throw forbidden(fmt::format("template {} is {}'s; only its owner or an admin may change it",
                                record.name, record.owner));
  }
}

void refuse_too_much(const spec::Templates& templates, const JobTemplate& grown) {
  if (grown.versions.size() > kMostVersions) {
    throw conflict(
        fmt::format("a template has at most {} versions; go on under another name", kMostVersions));
  }
  std::size_t bytes = 0;
  for (const auto& [name, record] : templates) {
    for (const TemplateVersion& version : record.versions) {
      bytes += version.added_by == grown.versions.back().added_by ? version.job.size() : 0;
    }
  }
  if (bytes > kMostBytesOfAUser) {
    throw conflict(fmt::format("one user's templates have at most {} MiB in all",
                               kMostBytesOfAUser / kMebibyte));
  }
}

}  // namespace

net::Response list_templates(const Call& call) {
  const std::shared_ptr<const Roster> roster = call.backend.controller.roster();
  spec::Json list = spec::Json::array();
  for (const auto& [name, record] : roster->templates) {
    list.push_back(show_template({name}, roster->templates));
  }
  if (flag_in(call.query(), "built_in")) {
    for (const spec::Template& source : spec::builtin_templates()) {
      list.push_back(show_built_in(source, call.backend.server));
    }
  }
  return json_response(list);
}

net::Response get_template(const Call& call) {
  spec::TemplateName wanted = spec::parse_template_name(call.name);
  wanted.version =
      static_cast<int>(count_in(call.query(), "version", 1, INT32_MAX).value_or(wanted.version));
  return json_response(show_template(wanted, call.backend.controller.roster()->templates));
}

net::Response add_template(const Call& call) {
  const spec::Value body = call.body();
  body.as_record({"file", "places"});
  if (member_of(body, "file") == nullptr) {
    throw invalid("`file` is missing");
  }
  spec::Value file = *member_of(body, "file");
  file.key.clear();
  if (const spec::Value* all_places = member_of(body, "places")) {
    std::string_view places = all_places->as_text();
    spec::restore_places(file, places);
  }
  std::string unused_places;
  const std::string text = spec::dump_json(spec::as_written(file, unused_places));
  if (text.size() > kLargestTemplate) {
    throw file.error(fmt::format("a template has at most {} KiB", kLargestTemplate / kKibibyte));
  }
  const spec::UserTemplate source = spec::read_template(file, os::wall_now());

  bool is_new = false;
  spec::TemplateName added{source.name};
  call.backend.controller.change_roster([&](Roster& roster, Time now) {
    JobTemplate& record =
        roster.templates.try_emplace(source.name, JobTemplate{source.name, call.caller.user})
            .first->second;
    require_author(call.caller, record);
    is_new = record.versions.empty() || record.versions.back().job != text;
    if (is_new) {
      record.versions.push_back({text, call.caller.user, now});
      record.max_running = source.max_running ? source.max_running : record.max_running;
      refuse_too_much(roster.templates, record);
    }
    added.version = static_cast<int>(record.versions.size());
  });
  return json_response(show_template(added, call.backend.controller.roster()->templates),
                       is_new ? 201 : 200);
}

net::Response set_template(const Call& call) {
  const spec::Value body = call.body();
  body.as_record({"paused", "max_running"});
  const spec::TemplateName wanted = spec::parse_template_name(call.name);
  if (wanted.version > 0) {
    throw invalid("the cap and the pause hold for all versions; name the template without one");
  }
  call.backend.controller.change_roster([&](Roster& roster, Time /*now*/) {
    require_author(call.caller, spec::template_record(wanted.name, roster.templates));
    JobTemplate& record = roster.templates.at(wanted.name);
    if (member_of(body, "paused") != nullptr) {
      record.is_paused = flag_in(body, "paused");
    }
    const spec::Value* cap = member_of(body, "max_running");
    if (cap != nullptr && spec::lower_case(cap->as_text()) == "none") {
      record.max_running.reset();
    } else if (cap != nullptr) {
      record.max_running = static_cast<int>(*count_in(body, "max_running", 1, kMostRunning));
    }
  });
  return json_response(show_template(wanted, call.backend.controller.roster()->templates));
}

}  // namespace corq::api
