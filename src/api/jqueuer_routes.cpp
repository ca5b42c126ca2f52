#include <fmt/core.h>

#include "api/access.h"
#include "api/handlers.h"
#include "api/repeats.h"
#include "api/submissions.h"
#include "os/machine.h"
#include "spec/job_options.h"
#include "spec/jqueuer.h"
#include "spec/json.h"
#include "spec/text.h"

namespace corq::api {
namespace {

constexpr std::size_t kLargestResult = kMebibyte;
constexpr std::size_t kLongestResultId = 255;
constexpr std::int64_t kMostNodes = 100'000;

void require_setting(const Call& call) {
  if (!call.backend.config.serves_jqueuer) {
    throw not_found("JQueuer's routes are off; `jqueuer: true` in the config serves them");
  }
}

net::Response plain_text(std::string text) {
  net::Response response{.headers = {{"Content-Type", "text/plain; charset=utf-8"},
                                     {"X-Content-Type-Options", "nosniff"}}};
  response.body = std::move(text);
  return response;
}

/// JQueuer's clients expect plain text, also in a refusal.
net::Response in_plain_text(const Call& call,
                            const std::function<std::string(const spec::Value& body)>& handle) {
  try {
    require_setting(call);
    return plain_text(handle(spec::read_lenient_json(call.request.body, "")));
  } catch (const Error& refusal) {
    net::Response response = plain_text(refusal.what());
    response.status = status_for(refusal.kind());
    return response;
  }
}

const spec::Value& required(const spec::Value& body, std::string_view name) {
  const spec::Value* member = member_of(body, name);
  if (member == nullptr) {
    throw invalid(fmt::format("`{}` is missing", name));
  }
  return *member;
}

std::optional<Experiment> holder_of(const std::string& name, store::Reader& reader) {
  const JobFilter filter{.states = {JobState::queued}, .name = name};
  for (Experiment& experiment : reader.list_experiments(filter, {.limit = INT32_MAX})) {
    if (experiment.rules.has_unique_name && !experiment.halt) {
      return std::move(experiment);
    }
  }
  return std::nullopt;
}

std::string say_added(ExperimentId id) {
  return name_of(id) + " has been added & started successfully ! \n";
}

}  // namespace

net::Response jqueuer_add(const Call& call) {
  const auto add = [&](const spec::Value& file) {
    control::NewExperiment request =
        apply_for_experiment(call, {spec::jqueuer_options(file), plain_login(call)}).request;
    if (request.blueprint.stages.front().spec.snapshot) {
      throw invalid("the config's defaults ask for a snapshot, which only `corq submit` can make");
    }
    return say_added(call.backend.controller.submit(std::move(request)).id);
  };
  return take_once(
      call, Queues::experiment, [&] { return in_plain_text(call, add); },
      [](Subject first) { return plain_text(say_added(first.experiment())); });
}

net::Response jqueuer_delete(const Call& call) {
  return in_plain_text(call, [&](const spec::Value& body) {
    const std::string& name = required(body, "container").as_text();
    const std::optional<Experiment> holder = holder_of(name, call.backend.reader);
    if (!holder) {
      throw not_found(fmt::format("Service {} not found in queue", spec::printable(name)));
    }
    require_owner(call.caller, *holder);
    const Reason why = call.caller.user == holder->user ? Reason::user : Reason::admin;
    call.backend.controller.change(holder->id, [&](control::Campaign& campaign, Time now) {
      campaign.drop_waiting(why, "dropped by " + call.caller.user, now);
    });
    return fmt::format("Service {} removed from backend", spec::printable(name));
  });
}

net::Response jqueuer_inform(const Call& call) {
  return in_plain_text(call, [&](const spec::Value& body) {
    const spec::Value& type = required(body, "event_type");
    if (spec::lower_case(type.as_text()) != "nodes_required") {
      throw type.error(spec::in_quotes(type.text) + " is not nodes_required");
    }
    required(body, "num_nodes");
    call.backend.controller.require_nodes(*count_in(body, "num_nodes", 0, kMostNodes));
    return std::string();
  });
}

net::Response jqueuer_post_result(const Call& call) {
  return in_plain_text(call, [&](const spec::Value& body) {
    const spec::Value& id = required(body, "id");
    if (id.as_text().empty() || id.text.size() > kLongestResultId) {
      throw id.error(fmt::format("an id has 1 to {} characters", kLongestResultId));
    }
    if (call.request.body.size() > kLargestResult) {
      throw invalid("a result has at most 1 MiB");
    }
    store::PostedResult result{call.caller.user, id.text, os::wall_now(), spec::compact_json(body)};
    call.backend.controller.write([result = std::move(result)](store::Database& database) {
      write_posted(database, result);
    });
    return std::string("received");
  });
}

net::Response jqueuer_get_result(const Call& call) {
  require_setting(call);
  const spec::Value query = call.query();
  const spec::Value* named = member_of(query, "user");
  const std::string user = named == nullptr ? call.caller.user : named->text;
  if (user != call.caller.user && !call.caller.is_admin) {
    throw forbidden("only an admin may read the results that others have sent");
  }
  const std::optional<store::PostedResult> result =
      call.backend.reader.find_posted(user, call.name);
  if (!result) {
    throw not_found(
        fmt::format("{} has sent no result {}", spec::printable(user), spec::in_quotes(call.name)));
  }
  spec::ObjectWriter writer;
  writer("id", result->id)("sender", result->user)("received_at", result->at);
  return json_response(writer.raw("result", spec::parse_json(result->body)).take());
}

}  // namespace corq::api
