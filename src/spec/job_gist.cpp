#include "spec/job_gist.h"

#include <charconv>
#include <cmath>
#include <cstring>
#include <optional>
#include <utility>

#include "spec/job_json.h"
#include "spec/masking.h"

namespace corq::spec {
namespace {

void add_word(std::string& line, std::string_view word) {
  line += line.empty() ? "" : " ";
  line += word;
}

void add_words(std::string& line, const std::vector<std::string>& words) {
  for (const std::string& word : words) {
    add_word(line, word);
  }
}

/// Walks through compact JSON from key to key. No string can hold `"key":`, since the quotes in a
/// string are escaped.
class Skimmer {
 public:
  explicit Skimmer(std::string_view text) : rest_(text) {}

  /// What stands before `mark`, which it then moves past. Empty if the mark is missing.
  std::string_view up_to(std::string_view mark) {
    const void* found = memmem(rest_.data(), rest_.size(), mark.data(), mark.size());
    if (found == nullptr) {
      is_lost_ = true;
      return {};
    }
    const std::string_view before(rest_.data(), static_cast<const char*>(found));
    rest_.remove_prefix(before.size() + mark.size());
    return before;
  }

  /// Moves past `text` if that comes next.
  bool skip(std::string_view text) {
    const bool is_next = rest_.starts_with(text);
    rest_.remove_prefix(is_next ? text.size() : 0);
    return is_next;
  }

  bool is_lost() const { return is_lost_; }

 private:
  std::string_view rest_;
  bool is_lost_ = false;
};

template <typename Number>
Number number_at_start_of(std::string_view text) {
  Number number{};
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

/// Of null, a string or a list of strings.
std::string words_in(std::string_view json) {
  std::string line;
  if (json.find('\\') != std::string_view::npos ||
      json.find(R"("base64":)") != std::string_view::npos) {
    const Json parsed = parse_json(json);
    add_words(line, parsed.is_array() ? decode_as<std::vector<std::string>>(parsed)
                                      : std::vector{decode_as<std::string>(parsed)});
    return line;
  }
  for (std::size_t open = json.find('"'); open != std::string_view::npos;) {
    const std::size_t close = json.find('"', open + 1);
    add_word(line, json.substr(open + 1, close - open - 1));
    open = close == std::string_view::npos ? close : json.find('"', close + 1);
  }
  return line;
}

/// Nothing for a job with roles or secrets, or whose fields are not in the order of job_json.cpp.
std::optional<JobGist> skim(std::string_view stored) {
  Skimmer text(stored);
  if (!text.skip(R"({"name":)")) {
    return std::nullopt;
  }
  const std::string_view name = text.up_to(R"(,"command":)");
  const std::string_view command = text.up_to(R"(,"priority":)");
  const std::string_view priority = text.up_to(R"(,"resources":{"gpus":)");
  const std::string_view gpus = text.up_to(R"(,"replica_count":)");
  const std::string_view replicas = text.up_to(R"(,"roles":[],)");
  if (text.is_lost()) {
    return std::nullopt;
  }
  const Gpus each{std::llround(number_at_start_of<double>(gpus) * kThousandths)};
  JobGist gist{.name = words_in(name),
               .command = words_in(command),
               .priority = number_at_start_of<int>(priority),
               .gpus = each * number_at_start_of<int>(replicas)};

  text.up_to(R"("secrets":{)");
  if (text.is_lost()) {
    return gist;
  }
  if (!text.skip("}")) {
    return std::nullopt;
  }
  if (text.skip(R"(,"project":)")) {
    gist.project = text.skip("\"") ? text.up_to("\"") : "";
    if (gist.project.empty() || gist.project.find('\\') != std::string::npos) {
      return std::nullopt;
    }
  }
  return gist;
}

}  // namespace

JobGist gist_of(JobSpec spec) {
  const JobSpec shown = masked(std::move(spec));
  JobGist gist{.name = shown.name,
               .project = shown.terms->project,
               .priority = shown.priority,
               .gpus = total_gpus(shown)};
  add_words(gist.command, shown.command);
  for (const Role& role : shown.roles) {
    add_words(gist.command, role.command);
  }
  return gist;
}

JobGist gist_in(std::string_view stored) {
  std::optional<JobGist> gist = skim(stored);
  return gist ? std::move(*gist) : gist_of(decode_as<JobSpec>(parse_json(stored)));
}

}  // namespace corq::spec
