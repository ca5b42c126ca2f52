#include "model/sweep.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <ranges>

namespace corq {
namespace {

constexpr std::int64_t kUncountable = std::numeric_limits<std::int64_t>::max();

std::int64_t times(std::int64_t a, std::int64_t b) {
  std::int64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? kUncountable : product;
}

std::int64_t rows_of(const Sweep& sweep) {
  return sweep.columns.empty() ? 1 : std::ssize(sweep.cells) / std::ssize(sweep.columns);
}

std::int64_t points_of(const Sweep& sweep) {
  return sweep.samples > 0 ? sweep.samples : grid_size(sweep.axes);
}

std::int64_t indices_of(const Sweep& sweep) {
  std::int64_t count = 0;
  for (const Range& range : sweep.array) {
    count += range.count;
  }
  return std::max<std::int64_t>(count, 1);
}

/// The finaliser of SplitMix64. The standard library's distributions differ between its makers.
std::uint64_t scramble(std::uint64_t bits) {
  bits += 0x9e3779b97f4a7c15U;
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
  return bits ^ (bits >> 31U);
}

/// It goes by the axis's name, so that to add an axis leaves the draws of the others as they were.
std::uint64_t draw(const Sweep& sweep, const Axis& axis, std::int64_t sample) {
  std::uint64_t bits = scramble(static_cast<std::uint64_t>(sweep.seed));
  for (const char letter : axis.name) {
    bits = scramble(bits ^ static_cast<unsigned char>(letter));
  }
  return scramble(bits ^ scramble(static_cast<std::uint64_t>(sample)));
}

/// Where a seeded shuffle of 0 to `size` - 1 puts `position`. A Feistel network permutes a larger
/// range, and is applied until it lands inside.
std::int64_t shuffled(std::int64_t position, std::int64_t size, std::int64_t seed) {
  constexpr unsigned kRounds = 6;
  const auto limit = static_cast<std::uint64_t>(size);
  const auto half = static_cast<unsigned>((std::bit_width(limit) + 1) / 2);
  const std::uint64_t mask = (std::uint64_t{1} << half) - 1;
  auto bits = static_cast<std::uint64_t>(position);
  do {
    std::uint64_t key = scramble(static_cast<std::uint64_t>(seed));
    for (unsigned round = 0; round < kRounds; ++round, key = scramble(key)) {
      const std::uint64_t low = bits & mask;
      bits = low << half | (((bits >> half) ^ scramble(low ^ key)) & mask);
    }
  } while (bits >= limit);
  return static_cast<std::int64_t>(bits);
}

std::string value_of(const Axis& axis, std::int64_t position) {
  return axis.kind == AxisKind::list ? axis.values.at(static_cast<std::size_t>(position))
                                     : value_at(axis.range, position);
}

std::string sampled_value(const Axis& axis, std::uint64_t bits) {
  if (!axis.is_random()) {
    return value_of(axis,
                    static_cast<std::int64_t>(bits % static_cast<std::uint64_t>(axis.size())));
  }
  const double fraction = std::ldexp(static_cast<double>(bits >> 11U), -53);
  const double value = axis.kind == AxisKind::uniform
                           ? std::lerp(axis.low, axis.high, fraction)
                           : std::exp(std::lerp(std::log(axis.low), std::log(axis.high), fraction));
  return fmt::format("{:.6g}", value);
}

template <typename Filter>
void add_point(const Sweep& sweep, std::int64_t point, const Filter& is_wanted, Params& params) {
  if (sweep.samples > 0) {
    const std::int64_t size = grid_size(sweep.axes);
    if (size == kUncountable) {
      for (const Axis& axis : sweep.axes) {
        if (is_wanted(axis.name)) {
          params[axis.name] = sampled_value(axis, draw(sweep, axis, point));
        }
      }
      return;
    }
    point = shuffled(point, size, sweep.seed);
  }
  for (const Axis& axis : std::views::reverse(sweep.axes)) {
    if (is_wanted(axis.name)) {
      params[axis.name] = value_of(axis, point % axis.size());
    }
    point /= axis.size();
  }
}

template <typename Filter>
Params some_params_at(const Sweep& sweep, std::int64_t position, const Filter& is_wanted) {
  position /= indices_of(sweep);
  const std::int64_t points = points_of(sweep);
  Params params;
  auto cell = sweep.cells.begin() + position / points * std::ssize(sweep.columns);
  for (const std::string& column : sweep.columns) {
    if (is_wanted(column)) {
      params[column] = *cell;
    }
    ++cell;
  }
  add_point(sweep, position % points, is_wanted, params);
  return params;
}

}  // namespace

std::int64_t grid_size(const std::vector<Axis>& axes) {
  std::int64_t size = 1;
  for (const Axis& axis : axes) {
    size = times(size, axis.is_random() ? kUncountable : axis.size());
  }
  return size;
}

std::int64_t size_of(const Sweep& sweep) {
  return times(times(rows_of(sweep), points_of(sweep)), indices_of(sweep));
}

Params params_at(const Sweep& sweep, std::int64_t position) {
  return some_params_at(sweep, position, [](const std::string& /*name*/) { return true; });
}

std::optional<std::string> param_at(const Sweep& sweep, std::int64_t position,
                                    const std::string& name) {
  Params found =
      some_params_at(sweep, position, [&](const std::string& other) { return other == name; });
  return found.empty() ? std::nullopt : std::optional(std::move(found.begin()->second));
}

std::int64_t index_at(const Sweep& sweep, std::int64_t position) {
  std::int64_t place = position % indices_of(sweep);
  for (const Range& range : sweep.array) {
    if (place < range.count) {
      return range.first + place * range.step;
    }
    place -= range.count;
  }
  return position;
}

bool has_unique_indices(const Sweep& sweep) {
  return sweep.array.empty() || size_of(sweep) == indices_of(sweep);
}

std::string value_at(const Range& range, std::int64_t position) {
  const std::int64_t number = range.first + position * range.step;
  std::string digits = fmt::format("{:0{}}", std::abs(number), range.decimals + 1);
  if (range.decimals > 0) {
    digits.insert(digits.end() - range.decimals, '.');
    // 0.10 is 0.1, and 1.00 is 1.0.
    digits.resize(std::max(digits.find_last_not_of('0'), digits.find('.') + 1) + 1);
  }
  return (number < 0 ? "-" : "") + digits;
}

}  // namespace corq
