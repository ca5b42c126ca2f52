#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>

namespace corq {

inline constexpr std::size_t kMostCurvePoints = 1000;

/// The numbers that were reported under one name, by their steps, as they were written.
using Curve = std::map<std::int64_t, std::string>;

/// Whether a reported value belongs on a curve. A word or a checksum does not.
bool is_curve_value(const std::string& value);

/// Leaves at most `most` points, which must be 2 or more: the last, and the first of each run of
/// 2^N steps. The runs nest, so a curve that grows and is thinned again keeps its early part.
void thin(Curve& curve, std::size_t most);

}  // namespace corq
