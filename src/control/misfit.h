#pragma once

#include <string>

#include "model/job_spec.h"
#include "sched/scheduler.h"

namespace corq::control {

/// The option to change in a job that could never fit.
std::string option_that_misfits(const JobSpec& spec, const sched::Scheduler& scheduler);

}  // namespace corq::control
