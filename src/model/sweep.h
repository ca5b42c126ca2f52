#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/states.h"

namespace corq {

inline constexpr std::int64_t kMostJobsInAnExperiment = 1'000'000;

using Params = std::map<std::string, std::string>;

/// Evenly spaced numbers, counted in their last decimal place so that they are exact.
struct Range {
  std::int64_t first = 0;
  std::int64_t step = 1;
  std::int64_t count = 0;
  int decimals = 0;

  bool operator==(const Range&) const = default;
};

enum class AxisKind { list, range, uniform, log_uniform };

template <>
inline constexpr auto kWords<AxisKind> =
    std::to_array<std::string_view>({"list", "range", "uniform", "log_uniform"});

/// The values that one parameter takes.
struct Axis {
  std::string name;
  AxisKind kind = AxisKind::list;
  std::vector<std::string> values;
  Range range;
  double low = 0;
  double high = 0;

  bool is_random() const { return kind == AxisKind::uniform || kind == AxisKind::log_uniform; }

  /// Not for a random one.
  std::int64_t size() const { return kind == AxisKind::list ? std::ssize(values) : range.count; }

  bool operator==(const Axis&) const = default;
};

/// Sets of parameters, of which none is worked out before it is needed: each row of the table, with
/// each point of the axes' grid or each sample of them, with each index of the array.
struct Sweep {
  std::vector<std::string> columns;
  std::vector<std::string> cells;  ///< Row after row.
  std::vector<Axis> axes;
  std::int64_t samples = 0;  ///< None takes the whole grid.
  std::int64_t seed = 0;
  std::vector<Range> array;

  bool operator==(const Sweep&) const = default;
};

/// One where nothing varies. A size past the range of the type is given as its largest.
std::int64_t size_of(const Sweep& sweep);
std::int64_t grid_size(const std::vector<Axis>& axes);

/// Stored experiments rest on these three, so their results never change.
Params params_at(const Sweep& sweep, std::int64_t position);

/// One of them, without the work of the others.
std::optional<std::string> param_at(const Sweep& sweep, std::int64_t position,
                                    const std::string& name);

/// That of the array, or else the position.
std::int64_t index_at(const Sweep& sweep, std::int64_t position);

/// Whether no two positions have the same index.
bool has_unique_indices(const Sweep& sweep);

std::string value_at(const Range& range, std::int64_t position);

}  // namespace corq
