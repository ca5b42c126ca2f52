#include "exec/kubernetes/nodes/pod_requests.h"

#include <algorithm>

#include "exec/kubernetes/api/fields.h"

namespace corq::exec::kubernetes {
namespace {

Amounts most_of(const Amounts& a, const Amounts& b) {
  return {std::max(a.cpus, b.cpus), std::max(a.memory, b.memory), std::max(a.devices, b.devices)};
}

/// The API server has already filled in requests from limits.
Amounts asked_by(const spec::Json& holder) {
  return amounts_in(field_at(holder, {"resources", "requests"}));
}

const spec::Json& status_of(const spec::Json& pod, const spec::Json& container) {
  for (const std::string_view list : {"containerStatuses", "initContainerStatuses"}) {
    for (const spec::Json& status : field_at(pod, {"status", list})) {
      if (text_at(status, {"name"}) == text_at(container, {"name"})) {
        return status;
      }
    }
  }
  static const spec::Json kNone;
  return kNone;
}

/// One that is resized in place keeps what it has until the kubelet has made the change.
Amounts held_by(const spec::Json& pod, const spec::Json& container) {
  const spec::Json& status = status_of(pod, container);
  const Amounts asked = asked_by(container);
  const Amounts granted =
      most_of(asked_by(status), amounts_in(field_at(status, {"allocatedResources"})));
  const bool is_denied = text_at(condition_of(pod, "PodResizePending"), {"reason"}) == "Infeasible";
  return most_of(granted, is_denied ? Amounts{.devices = asked.devices} : asked);
}

}  // namespace

Amounts operator+(const Amounts& a, const Amounts& b) {
  return {a.cpus + b.cpus, a.memory + b.memory, a.devices + b.devices};
}

Amounts operator-(const Amounts& a, const Amounts& b) {
  return {a.cpus - b.cpus, a.memory - b.memory, a.devices - b.devices};
}

Amounts amounts_in(const spec::Json& resources) {
  return {Cpus{scaled_quantity(text_at(resources, {"cpu"}), kThousandths)},
          Bytes{scaled_quantity(text_at(resources, {"memory"}), 1)},
          scaled_quantity(text_at(resources, {kNvidiaResource}), 1)};
}

Amounts requests_of(const spec::Json& pod) {
  const spec::Json& wishes = field_at(pod, {"spec"});
  Amounts running;
  Amounts peak;
  for (const spec::Json& container : field_at(wishes, {"initContainers"})) {
    const Amounts with_it = running + held_by(pod, container);
    peak = most_of(peak, with_it);
    // A sidecar runs on beside all that start after it.
    if (text_at(container, {"restartPolicy"}) == "Always") {
      running = with_it;
    }
  }
  for (const spec::Json& container : field_at(wishes, {"containers"})) {
    running = running + held_by(pod, container);
  }
  // What the pod asks for as a whole is never less than its containers' sum.
  return most_of(most_of(peak, running), asked_by(wishes)) +
         amounts_in(field_at(wishes, {"overhead"}));
}

}  // namespace corq::exec::kubernetes
