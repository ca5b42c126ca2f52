#include "spec/natural_order.h"

#include <gtest/gtest.h>

#include <vector>

namespace corq::spec {
namespace {

TEST(NaturalOrder, TakesDigitsAsNumbersOfAnyLength) {
  const std::vector<std::string_view> names{
      "",      "7",      "gpu",     "gpu-1", "gpu0",  "gpu02",
      "gpu2",  "gpu2-9", "gpu2-10", "gpu2a", "gpu10", "gpu99999999999999999999999",
      "gpua1", "rack1"};

  for (std::size_t i = 0; i < names.size(); ++i) {
    for (std::size_t j = 0; j < names.size(); ++j) {
      EXPECT_EQ(is_naturally_before(names[i], names[j]), i < j) << names[i] << " and " << names[j];
    }
  }
}

}  // namespace
}  // namespace corq::spec
