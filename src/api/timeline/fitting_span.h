#pragma once

#include <vector>

#include "control/timetable.h"
#include "model/period.h"

namespace corq::api {

/// The length of a period around `now` that shows a few typical runs one after another. It is one
/// of a few round lengths, so that it seldom changes.
Duration fitting_span(const control::Timetable& timetable, const std::vector<Period>& latest_runs,
                      Time now);

}  // namespace corq::api
