#pragma once

#include <string_view>

namespace corq::spec {

/// Orders names as people do, with each run of digits taken as a number: `gpu2` before `gpu10`.
bool is_naturally_before(std::string_view left, std::string_view right);

}  // namespace corq::spec
