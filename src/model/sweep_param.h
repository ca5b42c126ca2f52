#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "model/sweep.h"

namespace corq {

/// One of `params_at`, without the work of the others.
std::optional<std::string> param_at(const Sweep& sweep, std::int64_t position,
                                    const std::string& name);

}  // namespace corq
