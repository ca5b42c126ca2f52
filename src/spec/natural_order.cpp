#include "spec/natural_order.h"

#include <algorithm>
#include <tuple>

namespace corq::spec {
namespace {

/// Takes a number or one other character off the front. The results compare as those should.
std::tuple<char, std::size_t, std::string_view> take_piece(std::string_view& text) {
  std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  const char kind = digits.empty() ? text.front() : '0';
  text.remove_prefix(std::max<std::size_t>(digits.size(), 1));
  digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size()));
  return {kind, digits.size(), digits};
}

}  // namespace

bool is_naturally_before(std::string_view left, std::string_view right) {
  std::string_view left_rest = left;
  std::string_view right_rest = right;
  while (!left_rest.empty() && !right_rest.empty()) {
    if (const auto order = take_piece(left_rest) <=> take_piece(right_rest); std::is_neq(order)) {
      return std::is_lt(order);
    }
  }
  // If both have ended, they differ at most in leading zeros.
  return left_rest.empty() && right_rest.empty() ? left < right : left_rest.empty();
}

}  // namespace corq::spec
