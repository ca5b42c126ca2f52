#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/states.h"
#include "model/units.h"

/// What `corq usage` shows.
namespace corq {

enum class Grouping { team, user, project, job };

template <>
inline constexpr auto kWords<Grouping> = std::to_array<std::string_view>({"team", "user", "project",
                                                                          "job"});

/// What one job, or the jobs of one team, user or project, had in a period.
struct UsageRow {
  /// A group has only the one that it is for. A job has all, as they were in its last run.
  std::string team;
  std::string user;
  std::string project;
  JobId job{};
  std::string name;
  std::string image;

  std::int64_t jobs = 0;
  std::int64_t days = 0;  ///< The calendar days on which any of them ran.

  // What was held.
  double gpu_hours = 0;
  double cpu_hours = 0;
  double memory_gib_hours = 0;

  // What was measured. A peak is that of the replica with the highest.
  std::optional<double> gpu_hours_busy;
  std::optional<double> energy_kwh;
  std::optional<Duration> cpu_time;
  std::optional<Bytes> memory_peak;
  std::optional<Bytes> io_read;
  std::optional<Bytes> io_written;
  std::optional<Bytes> scratch_peak;

  std::vector<std::string> gpu_types;
  std::vector<std::string> nodes;
  std::vector<std::string> images;

  std::optional<double> cost;  ///< Missing without rates.
  std::string currency;
};

/// The jobs that ran at any time in a quarter of an hour.
struct UsageBin {
  Time start;
  std::int64_t jobs = 0;

  // What they held.
  Cpus cpus;
  Gpus gpus;
  Bytes memory;

  // What was held on average, in the part of the bin that has passed.
  double mean_cpus = 0;
  double mean_gpus = 0;
  double mean_memory = 0;

  // The sums of their replicas' peaks.
  Bytes memory_peak;
  Bytes scratch;

  // This bin's part of their totals.
  Bytes io_read;
  Bytes io_written;
};

}  // namespace corq
