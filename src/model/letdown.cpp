#include "model/letdown.h"

#include <fmt/core.h>

#include <array>

namespace corq {
namespace {

std::string_view ending_for(Letdown letdown) {
  constexpr std::array<std::string_view, 3> kEndings{"did not succeed", "did not fail",
                                                     "has been pruned"};
  return kEndings.at(static_cast<std::size_t>(letdown));
}

}  // namespace

std::string describe_letdown(std::string_view parent, Letdown letdown) {
  return fmt::format("cancelled, since {} {}", parent, ending_for(letdown));
}

std::optional<Letdown> letdown_of(const Job& job) {
  if (job.state != JobState::cancelled || job.reason != Reason::dependency) {
    return std::nullopt;
  }
  for (const Letdown letdown : {Letdown::pruned, Letdown::did_not_fail}) {
    if (job.message.ends_with(ending_for(letdown))) {
      return letdown;
    }
  }
  return Letdown::did_not_succeed;
}

}  // namespace corq
