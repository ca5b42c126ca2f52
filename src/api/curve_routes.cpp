#include <fmt/core.h>

#include <algorithm>

#include "api/handlers.h"
#include "api/stats.h"
#include "api/trials.h"
#include "exec/routine/curve_file.h"
#include "os/files.h"
#include "spec/json.h"
#include "spec/masking.h"
#include "spec/quantities.h"

namespace corq::api {
namespace {

constexpr std::size_t kMostJobsAtOnce = 20;

using Curves = std::map<std::string, Curve>;

/// In the order in which `findings_of` hears them.
std::vector<const Replica*> leader_first(const Job& job, const Attempt& attempt) {
  std::vector<const Replica*> replicas;
  for (const Replica& replica : attempt.replicas) {
    replicas.insert(replica.rank == lead_rank(job.spec) ? replicas.begin() : replicas.end(),
                    &replica);
  }
  return replicas;
}

/// Each name's curve is that of the replica whose value the job shows. With `only`, that name's.
Curves curves_of(const Call& call, const Job& job, const Attempt& attempt, std::string_view only) {
  const os::Home home(call.backend.server.home, call.backend.server.config_path);
  Curves curves;
  for (const Replica* const replica : leader_first(job, attempt)) {
    std::optional<Curves> filed;
    for (const auto& [name, latest] : replica->status.findings->results) {
      if (curves.contains(name) || (!only.empty() && name != only)) {
        continue;
      }
      if (!filed) {
        filed = exec::read_curves(
            exec::curves_path_of({job.id, attempt.number, replica->rank}, home), only);
      }
      Curve& curve = curves[name] = std::move((*filed)[name]);
      // An older corq kept no file, and a person may have deleted it with the logs.
      if (is_curve_value(latest.value)) {
        curve.try_emplace(latest.step, latest.value);
      }
      std::erase_if(curve, [&](const Curve::value_type& point) {
        return spec::masked(point.second, job.spec) != point.second;
      });
    }
  }
  return curves;
}

std::size_t points_in(const spec::Value& query) {
  constexpr auto kMost = static_cast<std::int64_t>(kMostCurvePoints);
  return static_cast<std::size_t>(count_in(query, "points", 2, kMost).value_or(kMost));
}

spec::Json with_points(spec::ObjectWriter& writer, Curve curve, std::size_t most) {
  thin(curve, most);
  std::vector<std::int64_t> steps;
  std::vector<double> values;
  for (const auto& [step, value] : curve) {
    steps.push_back(step);
    values.push_back(number_in(value).value());
  }
  return writer("steps", steps)("values", values).take();
}

std::vector<JobId> parse_jobs(std::string_view text) {
  std::vector<JobId> ids;
  for (const std::string& word : os::split(text, ',')) {
    ids.push_back(spec::parse_job_id(word));
  }
  if (ids.size() > kMostJobsAtOnce) {
    throw invalid(fmt::format("expected at most {} jobs", kMostJobsAtOnce));
  }
  return ids;
}

spec::Json show_params(const Job& job) {
  Params params = spec::masked(job.spec).trial->params;
  for (auto& [name, value] : params) {
    value = abridged_param(std::move(value));
  }
  return spec::encode_map(params);
}

}  // namespace

net::Response get_job_curves(const Call& call) {
  const spec::Value query = call.query();
  const std::size_t points = points_in(query);
  const Job job = call.backend.reader.get(call.job);
  const Attempt none;
  const Attempt* const found = attempt_of(job, count_in(query, "attempt", 1));
  const Attempt& attempt = found == nullptr ? none : *found;

  spec::Json list = spec::Json::array();
  for (auto& [name, curve] : curves_of(call, job, attempt, "")) {
    if (!curve.empty()) {
      spec::ObjectWriter writer;
      list.push_back(with_points(writer("name", name), std::move(curve), points));
    }
  }
  spec::ObjectWriter writer;
  writer("id", call.job)("attempt", attempt.number).raw("curves", std::move(list));
  return json_response(writer.take());
}

net::Response get_experiment_curves(const Call& call) {
  const spec::Value query = call.query();
  const std::size_t points = points_in(query);
  const spec::Value* const name = member_of(query, "name");
  const spec::Value* const jobs = member_of(query, "jobs");
  if (name == nullptr || name->text.empty() || jobs == nullptr) {
    throw invalid("give both name and jobs, such as name=loss&jobs=4,7");
  }
  call.backend.reader.require(Subject::of(*call.experiment));

  spec::Json list = spec::Json::array();
  for (const JobId id : jobs->parse(parse_jobs)) {
    const std::optional<Job> job = call.backend.reader.find(id);
    if (!job || job->spec.trial->experiment != call.experiment) {
      throw not_found(fmt::format("{} has no job {}", name_of(*call.experiment), number_of(id)));
    }
    Curves curves =
        job->attempts.empty() ? Curves() : curves_of(call, *job, job->attempts.back(), name->text);
    spec::ObjectWriter writer;
    writer("job", id).or_null("stage", job->spec.trial->stage).raw("params", show_params(*job));
    list.push_back(with_points(writer, std::move(curves[name->text]), points));
  }
  return json_response(list);
}

}  // namespace corq::api
