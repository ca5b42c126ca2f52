#include "monitor/usage/timeline.h"

#include <algorithm>

#include "model/error.h"

namespace corq::monitor {
namespace {

constexpr Duration kUsualLength = std::chrono::days(30);
constexpr Duration kLongest = std::chrono::days(366);

void add_held(const store::Span& span, UsageBin& bin) {
  bin.cpus += span.cpus;
  bin.gpus += span.gpus;
  bin.memory += span.memory;
  bin.memory_peak += span.used.memory_peak.value_or(Bytes());
  bin.scratch += span.used.scratch_peak.value_or(Bytes());
}

void add_means(const store::Span& span, Duration held, Duration passed, UsageBin& bin) {
  if (passed <= Duration::zero()) {
    return;
  }
  const double share = std::min(std::chrono::duration<double>(held) / passed, 1.0);
  bin.mean_cpus += share * static_cast<double>(span.cpus.value) / kThousandths;
  bin.mean_gpus += share * static_cast<double>(span.gpus.value) / kThousandths;
  bin.mean_memory += share * static_cast<double>(span.memory.value);
}

}  // namespace

Period series_period(Period asked, Time now) {
  const Period open;
  if (asked.to == open.to) {
    const Time first = asked.from == open.from ? Time() : asked.from;
    const Time present = std::max(now, first);
    asked.to = present - (present - first) % kBinLength + kBinLength;
  }
  if (asked.to <= Time()) {
    throw invalid("a series must end after 1970 has begun");
  }
  if (asked.from == open.from) {
    asked.from = asked.to - kUsualLength;
  }
  if (asked.to - asked.from > kLongest) {
    throw invalid("a series covers at most 366 days; give a later start, or an earlier end");
  }
  return asked;
}

Timeline::Timeline(Period period, Time now) : period_(period), now_(now) {
  for (Time start = period.from; start < period.to; start += kBinLength) {
    bins_.push_back({.start = start});
  }
  last_job_.resize(bins_.size());
}

void Timeline::add(const store::Span& span) {
  const std::optional<Slice> whole = slice_of(span, period_);
  if (!whole) {
    return;
  }
  if (job_ != span.key.job) {
    job_ = span.key.job;
    first_uncounted_bin_.clear();
  }
  const auto rank = static_cast<std::size_t>(span.key.rank);
  first_uncounted_bin_.resize(std::max(first_uncounted_bin_.size(), rank + 1));

  const std::size_t last = bin_at(last_instant(*whole));
  for (std::size_t at = bin_at(whole->time.from); at <= last; ++at) {
    UsageBin& bin = bins_[at];
    if (last_job_[at] != job_) {
      last_job_[at] = job_;
      ++bin.jobs;
    }
    if (at >= first_uncounted_bin_[rank]) {
      first_uncounted_bin_[rank] = at + 1;
      add_held(span, bin);
    }
    const Period time{bin.start, std::min(bin.start + kBinLength, period_.to)};
    const auto [held, used] = slice_of(span, time).value();
    add_means(span, held.to - held.from, std::min(time.to, now_) - time.from, bin);
    bin.io_read += used.io_read.value_or(Bytes());
    bin.io_written += used.io_written.value_or(Bytes());
  }
}

std::size_t Timeline::bin_at(Time time) const {
  return static_cast<std::size_t>((time - period_.from) / kBinLength);
}

}  // namespace corq::monitor
