#pragma once

#include <cstdint>
#include <string_view>

#include "model/units.h"
#include "spec/json.h"

namespace corq::exec::kubernetes {

inline constexpr std::string_view kNvidiaResource = "nvidia.com/gpu";

/// Amounts as Kubernetes counts them.
struct Amounts {
  Cpus cpus;
  Bytes memory;
  std::int64_t devices = 0;  ///< Cards, or with time-slicing, slices.

  bool operator==(const Amounts&) const = default;
};

Amounts operator+(const Amounts& a, const Amounts& b);
Amounts operator-(const Amounts& a, const Amounts& b);

/// From a list such as a node's `allocatable`.
Amounts amounts_in(const spec::Json& resources);

/// What the scheduler sets aside for a pod: the most that it needs at any time of its life.
Amounts requests_of(const spec::Json& pod);

}  // namespace corq::exec::kubernetes
