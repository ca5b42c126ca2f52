#include "control/misfit.h"

namespace corq::control {

/// It starts from the least of jobs, and adds the wishes one by one until they are too much.
std::string option_that_misfits(const JobSpec& spec, const sched::Scheduler& scheduler) {
  JobSpec trial{.resources = {.cpus = {1}}};
  const auto is_too_much = [&](auto& part, const auto& wish) {
    part = wish;
    return scheduler.why_never_fits(trial).has_value();
  };
  if (is_too_much(trial.terms.edit().counted, spec.terms->counted) &&
      !spec.terms->counted.empty()) {
    return "resource";
  }
  if (is_too_much(trial.node_selector, spec.node_selector)) {
    return "node_selector";
  }
  if (!spec.roles.empty()) {
    return "roles";
  }
  trial.resources.gpu_type = spec.resources.gpu_type;
  if (is_too_much(trial.resources.gpus, spec.resources.gpus)) {
    return "gpus";
  }
  if (is_too_much(trial.resources.cpus, spec.resources.cpus)) {
    return "cpus";
  }
  return is_too_much(trial.resources.memory, spec.resources.memory) ? "memory" : "replicas";
}

}  // namespace corq::control
