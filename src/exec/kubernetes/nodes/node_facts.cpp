#include "exec/kubernetes/nodes/node_facts.h"

#include <fmt/core.h>

#include <algorithm>

#include "exec/kubernetes/api/fields.h"
#include "exec/kubernetes/nodes/node_affinity.h"
#include "exec/kubernetes/nodes/pod_requests.h"
#include "exec/local/inventory.h"
#include "spec/text.h"

namespace corq::exec::kubernetes {
namespace {

using spec::Json;

/// Whatever a node claims, it costs no more memory than this many cards.
constexpr std::int64_t kMostCards = 1024;

Labels labels_in(const Json& map) {
  Labels labels;
  if (map.is_object()) {
    for (const auto& [key, value] : map.get_ref<const Json::object_t&>()) {
      labels.emplace(key, value.is_string() ? value.get<std::string>() : spec::dump_json(value));
    }
  }
  return labels;
}

const std::string& label_of(const Json& object, std::string_view name) {
  return text_at(object, {"metadata", "labels", name});
}

/// A card that MIG has cut out of a larger one must not pass for that one.
std::string type_of(const std::string& model) {
  const std::size_t mig = std::min(model.find("-MIG-"), model.size());
  std::vector<Gpu> whole{{.model = model.substr(0, mig)}};
  name_types(whole);
  std::string profile = spec::lower_case(model.substr(mig));
  std::ranges::replace(profile, '.', '-');
  return whole.front().type + profile;
}

/// How many devices the plugin makes of each card. GKE has a plugin and a label of its own.
std::int64_t slices_of(const Json& object) {
  const std::int64_t slices = std::max(
      scaled_quantity(label_of(object, "nvidia.com/gpu.replicas"), 1),
      scaled_quantity(label_of(object, "cloud.google.com/gke-max-shared-clients-per-gpu"), 1));
  return std::clamp<std::int64_t>(slices, 1, kThousandths);
}

void add_cards(const Json& object, std::int64_t devices, Node& node) {
  const std::int64_t slices = slices_of(object);
  // The labels outlast the devices, and slices may be offered under another name.
  node.slices_per_gpu = devices > 0 ? static_cast<int>(slices) : 1;

  constexpr std::string_view kShared = "-SHARED";
  Gpu card{.model = label_of(object, "nvidia.com/gpu.product")};
  if (card.model.ends_with(kShared)) {
    card.model.resize(card.model.size() - kShared.size());
  }
  card.type = type_of(card.model);
  if (const Bytes memory{scaled_quantity(label_of(object, "nvidia.com/gpu.memory"), kMebibyte)};
      memory.value > 0) {
    card.memory = memory;
  }
  for (; card.index < std::min(devices / slices, kMostCards); ++card.index) {
    node.gpus.push_back(card);
  }
}

void add_notes(const Json& object, Node& node) {
  const Json& allocatable = field_at(object, {"status", "allocatable"});
  if (scaled_quantity(text_at(allocatable, {"nvidia.com/gpu.shared"}), 1) > 0) {
    node.notes.emplace_back(
        "its nvidia.com/gpu.shared devices are not used; turn off the device plugin's "
        "`renameByDefault`");
  }
  const std::int64_t unhealthy = amounts_in(field_at(object, {"status", "capacity"})).devices -
                                 amounts_in(allocatable).devices;
  if (unhealthy > 0) {
    node.notes.push_back(
        fmt::format("Kubernetes withholds {} of its {} devices", unhealthy, kNvidiaResource));
  }
}

bool tolerates(const Json& toleration, const Json& taint) {
  const auto is_open_or_same = [&](std::string_view field) {
    const std::string& wanted = text_at(toleration, {field});
    return wanted.empty() || wanted == text_at(taint, {field});
  };
  return is_open_or_same("effect") && is_open_or_same("key") &&
         (text_at(toleration, {"operator"}) == "Exists" ||
          text_at(toleration, {"value"}) == text_at(taint, {"value"}));
}

bool keeps_pods_off(const Json& taint, const Json& pod_spec) {
  const Json& tolerations = field_at(pod_spec, {"tolerations"});
  const auto is_tolerant = [&](const Json& toleration) { return tolerates(toleration, taint); };
  return text_at(taint, {"effect"}) != "PreferNoSchedule" &&
         text_at(taint, {"key"}) != kNvidiaResource &&
         std::none_of(tolerations.begin(), tolerations.end(), is_tolerant);
}

std::string why_closed(const Json& object, const Labels& labels, const Json& pod_spec) {
  if (is_true_at(object, {"spec", "unschedulable"})) {
    return "it is cordoned";
  }
  for (const Json& taint : field_at(object, {"spec", "taints"})) {
    if (keeps_pods_off(taint, pod_spec)) {
      const std::string& value = text_at(taint, {"value"});
      return fmt::format("it has the taint {}{}{}:{}, which the pod template does not tolerate",
                         text_at(taint, {"key"}), value.empty() ? "" : "=", value,
                         text_at(taint, {"effect"}));
    }
  }
  if (!has_all(labels, labels_in(field_at(pod_spec, {"nodeSelector"})))) {
    return "the pod template's nodeSelector leaves it out";
  }
  if (!has_affinity_for(pod_spec, object)) {
    return "the pod template's nodeAffinity leaves it out";
  }
  const std::string& system = label_of(object, "kubernetes.io/os");
  return system.empty() || system == "linux" ? "" : "it does not run Linux";
}

}  // namespace

NodeFacts read_node(const Json& object, const Json& pod_spec) {
  const Json& allocatable = field_at(object, {"status", "allocatable"});
  const Amounts size = amounts_in(allocatable);
  NodeFacts facts{.node = {.name = text_at(object, {"metadata", "name"}),
                           .cpus = size.cpus,
                           .memory = size.memory,
                           .enforces_memory = true,
                           .isolation = "pods",
                           .labels = labels_in(field_at(object, {"metadata", "labels"}))}};
  Node& node = facts.node;
  add_cards(object, size.devices, node);
  add_notes(object, node);
  if (const std::string& pods = text_at(allocatable, {"pods"}); !pods.empty()) {
    facts.most_pods = scaled_quantity(pods, 1);
  }

  const Json& ready = condition_of(object, "Ready");
  if (text_at(ready, {"status"}) == "True") {
    node.fault = why_closed(object, node.labels, pod_spec);
    return facts;
  }
  const Time created = time_at(object, {"metadata", "creationTimestamp"}).value_or(Time());
  facts.unreadiness = {text_at(ready, {"status"}),
                       time_at(ready, {"lastTransitionTime"}).value_or(created)};
  const std::string& reason = text_at(ready, {"reason"});
  node.fault = "it is not ready" + (reason.empty() ? "" : " (" + spec::printable(reason) + ")");
  return facts;
}

}  // namespace corq::exec::kubernetes
