#include "spec/usage_json.h"

namespace corq::spec {
namespace {

constexpr auto kRowFields = [](auto& io, auto& row, Grouping by) {
  const bool is_job = by == Grouping::job;
  if (is_job) {
    io("job", row.job);
    io.or_null("name", row.name);
  }
  if (is_job || by == Grouping::user) {
    io("user", row.user);
  }
  if (is_job || by == Grouping::team) {
    io.or_null("team", row.team);
  }
  if (is_job || by == Grouping::project) {
    io.or_null("project", row.project);
  }
  io("jobs", row.jobs);
  io("gpu_hours", row.gpu_hours);
  io("gpu_hours_busy", row.gpu_hours_busy);
  io("energy_kwh", row.energy_kwh);
  io("cpu_hours", row.cpu_hours);
  io("cpu_seconds", row.cpu_time);
  io("memory_gib_hours", row.memory_gib_hours);
  io("memory_peak_bytes", row.memory_peak);
  io("io_read_bytes", row.io_read);
  io("io_write_bytes", row.io_written);
  io("scratch_peak_bytes", row.scratch_peak);
  io("gpu_types", row.gpu_types);
  io("nodes", row.nodes);
  if (is_job) {
    io.or_null("image", row.image);
  } else {
    io("images", row.images);
  }
  io("days", row.days);
  io("cost", row.cost);
  io.or_null("currency", row.currency);
};

constexpr auto kBinFields = [](auto& io, auto& bin) {
  io("start", bin.start);
  io("jobs", bin.jobs);
  io("cpus", bin.cpus);
  io("gpus", bin.gpus);
  io("memory_bytes", bin.memory);
  io("memory_peak_bytes", bin.memory_peak);
  io("io_read_bytes", bin.io_read);
  io("io_write_bytes", bin.io_written);
  io("scratch_bytes", bin.scratch);
  io("mean_cpus", bin.mean_cpus);
  io("mean_gpus", bin.mean_gpus);
  io("mean_memory_bytes", bin.mean_memory);
};

}  // namespace

CORQ_DEFINE_CODEC(UsageBin, kBinFields)

Json show_usage(const UsageRow& row, Grouping by) {
  ObjectWriter writer;
  kRowFields(writer, row, by);
  return writer.take();
}

UsageRow read_usage(const Json& json, Grouping by) {
  UsageRow row;
  const ObjectReader reader(json);
  kRowFields(reader, row, by);
  return row;
}

}  // namespace corq::spec
