#include "api/backend.h"

namespace corq::api {
namespace {

/// A stage may follow a sweep of a million.
constexpr std::size_t kMostParentsShown = 100;

void add_parents(Job& job, const Experiment& experiment, const Blueprint& blueprint) {
  const Position at = blueprint.position_of(number_of(job.id) - number_of(experiment.first_job));
  std::vector<Dependency>& parents = job.spec.terms.edit().after;
  for (const Edge& edge : blueprint.stages[at.stage].after) {
    const std::int64_t first = blueprint.number_at(at.row, edge.stage);
    const std::int64_t end = first + size_of(blueprint.stages[edge.stage].sweep);
    for (std::int64_t number = first; number < end && parents.size() < kMostParentsShown;
         ++number) {
      parents.push_back({Subject::of(experiment.job_at(number)),
                         edge.needs_success ? Awaited::success : Awaited::end});
    }
  }
}

}  // namespace

void Backend::explain(std::vector<Job>& jobs) const {
  controller.explain(jobs);
  Experiment known;
  std::shared_ptr<const Blueprint> blueprint;
  for (Job& job : jobs) {
    const Trial& trial = *job.spec.trial;
    if (!trial.experiment || trial.stage.empty()) {
      continue;
    }
    if (known.id != trial.experiment) {
      std::optional<Experiment> stored = reader.find(*trial.experiment);
      if (!stored) {
        // It has been pruned since the job was read.
        continue;
      }
      known = std::move(*stored);
      blueprint = reader.blueprint(known.id);
    }
    add_parents(job, known, *blueprint);
  }
}

Job Backend::job(JobId id) const {
  std::vector<Job> jobs{reader.get(id)};
  explain(jobs);
  return std::move(jobs.front());
}

Experiment Backend::experiment(ExperimentId id) const {
  std::vector<Experiment> experiments{reader.get(id)};
  controller.explain(experiments);
  return std::move(experiments.front());
}

GpusByType Backend::gpus() const {
  GpusByType gpus;
  for (const NodeUse& use : controller.nodes()) {
    for (const Gpu& gpu : use.node.gpus) {
      gpus[gpu.type] += whole_gpus(1);
    }
  }
  return gpus;
}

}  // namespace corq::api
