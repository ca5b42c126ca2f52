#pragma once

#include <string>
#include <string_view>

#include "model/job_order.h"

/// What people type to find and sort jobs. Each parser throws an Error that says what it expected.
namespace corq::spec {

/// Without the spaces around it.
std::string parse_search(std::string_view text);

/// "priority", or "-priority" for the largest first.
JobOrder parse_sort(std::string_view text);

}  // namespace corq::spec
