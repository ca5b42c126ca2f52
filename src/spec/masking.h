#pragma once

#include <string>
#include <string_view>

#include "model/job.h"

/// Keeps the values of a job's secrets out of what is shown of it.
namespace corq::spec {

inline constexpr std::string_view kMask = "*****";

/// Wherever they stand, also in its command. A template's secret parameters join the others.
JobSpec masked(JobSpec spec);
Job masked(Job job);

/// Any text that comes from a job with this spec.
std::string masked(std::string text, const JobSpec& spec);

}  // namespace corq::spec
