#include "model/curve.h"

#include <iterator>

#include "model/findings.h"

namespace corq {
namespace {

constexpr std::size_t kLongestNumber = 40;

bool is_dropped(const Curve& curve, Curve::const_iterator point, unsigned power) {
  const auto run_of = [&](Curve::const_iterator at) {
    return static_cast<std::uint64_t>(at->first) >> power;
  };
  return point != curve.begin() && std::next(point) != curve.end() &&
         run_of(std::prev(point)) == run_of(point);
}

}  // namespace

bool is_curve_value(const std::string& value) {
  return value.size() <= kLongestNumber && number_in(value).has_value();
}

void thin(Curve& curve, std::size_t most) {
  // No step is negative, so at the last power all of them are in one run.
  for (unsigned power = 1; curve.size() > most && power < 64; ++power) {
    for (auto point = curve.begin(); point != curve.end();) {
      point = is_dropped(curve, point, power) ? curve.erase(point) : std::next(point);
    }
  }
}

}  // namespace corq
