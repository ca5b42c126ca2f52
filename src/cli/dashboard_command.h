#pragma once

#include "cli/commands.h"

namespace corq::cli {

extern const Command kDashboard;

}  // namespace corq::cli
