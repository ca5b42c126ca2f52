#pragma once

#include <span>

#include "spec/job_options.h"

/// The options for what a job runs, where, with what resources and for how long.
namespace corq::spec {

std::span<const Option> basic_options();

/// Whether it is a `time` that adds to the job's limit, as "+1h" does.
bool is_relative_time(const Value& value);

}  // namespace corq::spec
