#pragma once

#include <string>
#include <string_view>

namespace corq::spec {

/// In one letter case, for comparing. Bytes that are not UTF-8 are left out. On a system without
/// the locale C.UTF-8, only ASCII's letters change.
std::string folded(std::string_view text);

}  // namespace corq::spec
