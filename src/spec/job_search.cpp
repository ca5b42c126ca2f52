#include "spec/job_search.h"

#include <fmt/core.h>

#include "model/error.h"
#include "spec/text.h"

namespace corq::spec {
namespace {

constexpr std::size_t kLongestSearch = 1000;

}  // namespace

std::string parse_search(std::string_view text) {
  if (text.size() > kLongestSearch || !is_utf8(text)) {
    throw invalid(fmt::format("expected UTF-8 text of at most {} bytes", kLongestSearch));
  }
  return std::string(trimmed(text));
}

JobOrder parse_sort(std::string_view text) {
  const bool is_descending = text.starts_with('-');
  text.remove_prefix(is_descending ? 1 : 0);
  const std::optional<SortKey> key = from_word<SortKey>(text);
  if (!key) {
    throw invalid(fmt::format("jobs cannot be sorted by {}{}", in_quotes(text),
                              suggestion(text, {kWords<SortKey>.begin(), kWords<SortKey>.end()})));
  }
  return {.key = *key, .is_descending = is_descending};
}

}  // namespace corq::spec
