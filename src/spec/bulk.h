#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "model/job_spec.h"
#include "spec/document.h"

/// The server copies a job's options for each stage, replica and job on offer, so a small request
/// can ask for much memory. These keep the copies within one limit.
namespace corq::spec {

/// How much there is to copy.
struct Bulk {
  std::size_t values = 0;
  std::size_t bytes = 0;

  void add(std::string_view text);
  Bulk& operator+=(const Bulk& other);
  Bulk times(std::size_t copies) const { return {values * copies, bytes * copies}; }
};

Bulk bulk_of(const Value& option);
Bulk bulk_of(const JobSpec& spec);

/// Throws if these, the copies that all stages or entries get, are past the limit.
void refuse_bulky_stages(Bulk all);

/// The same for a job of that bulk, of which an experiment has `jobs`.
void refuse_bulky_sweep(Bulk job, std::int64_t jobs);

/// The same for a job's replicas, each of which also gets the caller's environment.
void refuse_bulky_replicas(const JobSpec& spec, std::string_view environment);

}  // namespace corq::spec
