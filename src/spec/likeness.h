#pragma once

#include <nlohmann/json_fwd.hpp>

#include "model/blueprint.h"
#include "model/job.h"
#include "spec/sweep/drawing.h"

/// Turns a job back into the options that would make it again.
namespace corq::spec {

/// How much of a job those options hold.
enum class Sight {
  whole,     ///< For its owner's new job, and never to be shown.
  masked,    ///< For its owner's eyes: without the values of variables and secrets.
  stranger,  ///< Also without its folders, its team and its notifications.
};

/// For a job of an experiment: with the placeholders that it was made from, so that other
/// parameters take effect. `number` counts from the experiment's first job.
JobSpec with_placeholders(JobSpec spec, const Blueprint& blueprint, std::int64_t number);

/// The job's template and parameters, and what differs from that template and the defaults.
/// `is_pattern` says that its spec has been through `with_placeholders`.
nlohmann::ordered_json options_like(const Job& job, bool is_pattern, const Setting& setting,
                                    Sight sight);

/// No option can say how an input from a pipeline is laid out, so the new job is told afterwards.
void restore_inputs(JobSpec& spec, const std::vector<Input>& originals);

}  // namespace corq::spec
