#include "spec/bulk.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/experiment.h"
#include "model/field_error.h"
#include "spec/job_json.h"

namespace corq::spec {
namespace {

constexpr std::size_t kMostValuesCopied = 2'000'000;
constexpr std::size_t kMostBytesCopied = 128 * kMebibyte;

/// JSON may write it as \u00XX.
constexpr std::size_t kBytesOfAnEscape = 6;

/// Numbers and switches are left out, since a spec has only so many.
void add_texts(const Json& json, Bulk& bulk) {
  if (json.is_string()) {
    bulk.add(json.get_ref<const std::string&>());
  } else if (json.is_structured()) {
    for (const Json& item : json) {
      add_texts(item, bulk);
    }
  }
}

bool is_past_limit(Bulk bulk) {
  return bulk.values > kMostValuesCopied || bulk.bytes > kMostBytesCopied;
}

std::string limit_passed_by(Bulk bulk) {
  return bulk.values > kMostValuesCopied
             ? fmt::format("{} values, such as variables and words", kMostValuesCopied)
             : fmt::format("{} MiB", kMostBytesCopied / kMebibyte);
}

}  // namespace

void Bulk::add(std::string_view text) {
  const auto is_escaped = [](unsigned char letter) { return letter < ' ' || letter > '~'; };
  const auto escaped = static_cast<std::size_t>(std::ranges::count_if(text, is_escaped));
  ++values;
  bytes += text.size() - escaped + escaped * kBytesOfAnEscape;
}

Bulk& Bulk::operator+=(const Bulk& other) {
  values += other.values;
  bytes += other.bytes;
  return *this;
}

Bulk bulk_of(const Value& option) {
  Bulk bulk{.bytes = option.key.size()};
  if (option.items.empty()) {
    bulk.add(option.text);
  }
  for (const Value& item : option.items) {
    bulk += bulk_of(item);
  }
  return bulk;
}

Bulk bulk_of(const JobSpec& spec) {
  Bulk bulk;
  JobSpec copied = spec;
  // All copies share the one script.
  copied.batch = {};
  add_texts(encode(copied), bulk);
  for (const auto& [name, count] : spec.terms->counted) {
    bulk.add(name);
  }
  return bulk;
}

void refuse_bulky_stages(Bulk all) {
  if (is_past_limit(all)) {
    throw invalid(fmt::format(
        "each entry gets a copy of the options around it, and those come to more than {}; export "
        "variables before you submit, since your environment is stored once, or use `array` or "
        "`params` for many jobs of one kind",
        limit_passed_by(all)));
  }
}

void refuse_bulky_sweep(Bulk job, std::int64_t jobs) {
  const std::int64_t copies = std::min(jobs, kMostOffered);
  if (const Bulk all = job.times(static_cast<std::size_t>(copies)); is_past_limit(all)) {
    throw invalid(
        fmt::format("the server would hold {} of these jobs at once, whose options come to more "
                    "than {}; put what is large in a file",
                    copies, limit_passed_by(all)));
  }
}

void refuse_bulky_replicas(const JobSpec& spec, std::string_view environment) {
  const int copies = replica_count(spec);
  if (copies <= 1) {
    return;
  }
  Bulk each = bulk_of(spec);
  each.bytes += names_image(spec) ? 0 : environment.size();
  if (const Bulk all = each.times(static_cast<std::size_t>(copies)); is_past_limit(all)) {
    throw invalid("replicas",
                  fmt::format("each of the {} replicas gets a copy of the job's options and "
                              "environment, and those come to more than {}; put what is large in "
                              "a file",
                              copies, limit_passed_by(all)));
  }
}

}  // namespace corq::spec
