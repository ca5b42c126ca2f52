#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "model/experiment.h"
#include "model/job.h"

/// From a blueprint to its jobs. Stored experiments rest on this, so its results never change.
namespace corq::spec {

/// Without an experiment, it is a lone job that was made from a template.
JobSpec member_spec(const Blueprint& blueprint, std::int64_t number,
                    std::optional<ExperimentId> experiment);

/// The name in its spec, for less work.
std::string member_name(const Blueprint& blueprint, std::int64_t number);

/// Likewise, a spec that has only its inputs and the memory that grows with them.
JobSpec member_inputs(const Blueprint& blueprint, std::int64_t number);

/// The job as it was when it had just been submitted.
Job member_job(const Experiment& experiment, const Blueprint& blueprint, std::int64_t number);

/// Sets the memory of a job that has it grow with its inputs, by the sizes that are known.
void grow_memory(JobSpec& spec);

}  // namespace corq::spec
