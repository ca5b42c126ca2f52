#include <fmt/core.h>
#include <gmock/gmock.h>

#include "exec/kubernetes/api/fields.h"
#include "exec/kubernetes/api/json_slices.h"
#include "exec/kubernetes/nodes/node_ledger.h"

namespace corq::exec::kubernetes {
namespace {

using std::chrono::seconds;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

constexpr ReplicaKey kFirst{JobId{1}, 1, 0};
constexpr ReplicaKey kSecond{JobId{2}, 1, 0};

Time at(int second) {
  return Time(seconds(1'893'456'000 + second));
}

/// The parts of a node's JSON that tests vary.
struct Sample {
  std::string labels;
  std::string spec;
  std::string ready = "True";
  int since = 0;
  int devices = 4;
  int pods = 110;
  std::string pod_spec = "{}";
};

NodeFacts facts(const Sample& sample = {}) {
  const std::string text = fmt::format(
      R"({{"metadata": {{"name": "n1", "labels": {{{}}}}}, "spec": {{{}}}, "status": {{
        "allocatable": {{"cpu": "7500m", "memory": "16Gi", "nvidia.com/gpu": "{}", "pods": "{}"}},
        "conditions": [{{"type": "Ready", "status": "{}",
                         "lastTransitionTime": "2030-01-01T00:00:{:02}Z"}}]}}}})",
      sample.labels, sample.spec, sample.devices, sample.pods, sample.ready, sample.since);
  return read_node(spec::parse_json(text), spec::parse_json(sample.pod_spec));
}

Placement on_card(int index) {
  return {.node = "n1", .gpus = {{.index = index}}};
}

std::vector<int> outside_cards(NodeLedger& ledger) {
  const Node node = ledger.nodes().at(0);
  std::vector<int> indices;
  for (const Gpu& card : node.gpus) {
    if (card.state == GpuState::outside) {
      indices.push_back(card.index);
    }
  }
  return indices;
}

TEST(KubernetesFields, ReadsEveryFormOfAQuantity) {
  const std::vector<std::pair<std::string, std::int64_t>> thousandths{
      {"2", 2000},     {"0.1", 100},     {"250m", 250},      {"1500u", 2},    {"1n", 1},
      {"1k", 1000000}, {"1Ki", 1024000}, {"1.5Ki", 1536000}, {"1e2", 100000}, {"+1", 1000},
      {"", 0},         {"-1", 0},        {"1x", 0},          {"nan", 0}};
  for (const auto& [text, amount] : thousandths) {
    EXPECT_EQ(scaled_quantity(text, 1000), amount) << text;
  }
  EXPECT_EQ(scaled_quantity("2113411072Ki", 1), 2113411072 * kKibibyte);
  EXPECT_EQ(scaled_quantity("1E", 1), scaled_quantity("7Ei", 1));
}

TEST(KubernetesFields, SlicesAListWithoutBeingMisledByItsStrings) {
  const std::string list = R"({"note": "\"items\": [", "n": -1e3, "items": [
    {"metadata": {"managedFields": [{"f:{\"]": {}}], "name": "a\\"}}, {}, 7], "last": true})";

  const std::vector<std::string_view> items = item_slices(member_slice(list, "items"));

  ASSERT_THAT(items, SizeIs(3));
  EXPECT_EQ(spec::dump_json(parse_object(items[0])),
            R"({"metadata":{"managedFields":null,"name":"a\\"}})");
  EXPECT_EQ(member_slice(list, "last"), "true");
  EXPECT_EQ(member_slice("<html>", "items"), "");
  EXPECT_THROW(member_slice(list.substr(0, 70), "last"), std::runtime_error);
}

TEST(KubernetesNodes, CountsAPodAtItsPeakWithSidecarsAndOverhead) {
  const spec::Json pod = spec::parse_json(R"({"spec": {"overhead": {"cpu": "100m"},
    "initContainers": [
      {"restartPolicy": "Always", "resources": {"requests": {"cpu": "1", "memory": "1Gi"}}},
      {"resources": {"requests": {"cpu": "4"}}}],
    "containers": [
      {"resources": {"requests": {"cpu": "2", "memory": "2Gi", "nvidia.com/gpu": "1"}}},
      {"resources": {"requests": {"nvidia.com/gpu": "2"}}}, {}]}})");

  EXPECT_EQ(requests_of(pod), (Amounts{Cpus{5100}, Bytes{3 * kGibibyte}, 3}));
}

TEST(KubernetesNodes, CountsAPodThatIsBeingResizedAsTheSchedulerDoes) {
  const auto with_resize = [](std::string_view reason) {
    return requests_of(spec::parse_json(fmt::format(
        R"({{"spec": {{"containers": [{{"name": "web", "resources": {{"requests": {{
            "cpu": "64", "memory": "1Gi", "nvidia.com/gpu": "1"}}}}}}]}},
          "status": {{"conditions": [{{"type": "PodResizePending", "reason": "{}"}}],
            "containerStatuses": [{{"name": "web", "allocatedResources": {{"cpu": "2"}},
              "resources": {{"requests": {{"cpu": "1", "memory": "8Gi"}}}}}}]}}}})",
        reason)));
  };

  EXPECT_EQ(with_resize("Deferred"), (Amounts{Cpus{64000}, Bytes{8 * kGibibyte}, 1}));
  EXPECT_EQ(with_resize("Infeasible"), (Amounts{Cpus{2000}, Bytes{8 * kGibibyte}, 1}));
}

TEST(KubernetesNodes, NamesCardsAsTheLocalInventoryDoes) {
  const std::vector<std::pair<std::string, std::string>> types{
      {"NVIDIA-A100-SXM4-80GB", "a100"},
      {"NVIDIA-GeForce-RTX-3090", "rtx-3090"},
      {"Tesla-T4-SHARED", "t4"},
      {"A100-SXM4-40GB-MIG-1g.5gb", "a100-mig-1g-5gb"},
      {"", "gpu"}};
  for (const auto& [product, type] : types) {
    const Node node = facts({fmt::format(R"("nvidia.com/gpu.product": "{}")", product)}).node;
    EXPECT_EQ(node.gpus.at(3).type, type);
  }
}

TEST(KubernetesNodes, CountsCardsAndNotTheirSlices) {
  const std::string labels = R"("nvidia.com/gpu.replicas": "4", "nvidia.com/gpu.memory": "1024")";

  const Node node = facts({.labels = labels, .devices = 8}).node;

  EXPECT_EQ(node.slices_per_gpu, 4);
  ASSERT_THAT(node.gpus, SizeIs(2));
  EXPECT_EQ(node.gpus[1].memory, Bytes{kGibibyte});
  EXPECT_EQ(facts().node.slices_per_gpu, 1);
  EXPECT_THAT(facts({R"("cloud.google.com/gke-max-shared-clients-per-gpu": "4")"}).node.gpus,
              SizeIs(1));
}

TEST(KubernetesNodes, IsClosedByTaintsThatTheTemplateDoesNotTolerate) {
  const std::string taints = R"("taints": [{"key": "nvidia.com/gpu", "effect": "NoSchedule"},
    {"key": "busy", "effect": "PreferNoSchedule"},
    {"key": "team", "value": "nlp", "effect": "NoExecute"}])";
  const std::vector<std::pair<std::string, bool>> tolerations{
      {R"({"key": "team", "value": "nlp"})", true},
      {R"({"key": "team", "operator": "Exists", "effect": "NoExecute"})", true},
      {R"({"operator": "Exists"})", true},
      {R"({"key": "team", "value": "vision"})", false},
      {R"({"key": "team", "value": "nlp", "effect": "NoSchedule"})", false}};
  for (const auto& [toleration, is_open] : tolerations) {
    const std::string pod_spec = fmt::format(R"({{"tolerations": [{}]}})", toleration);
    EXPECT_EQ(facts({.spec = taints, .pod_spec = pod_spec}).node.fault.empty(), is_open)
        << toleration;
  }
  EXPECT_THAT(facts({.spec = taints}).node.fault, HasSubstr("team=nlp:NoExecute"));
  EXPECT_THAT(facts({.pod_spec = R"({"nodeSelector": {"pool": "gpu"}})"}).node.fault,
              HasSubstr("nodeSelector"));
}

TEST(KubernetesNodes, IsClosedByTheTemplatesNodeAffinity) {
  const auto label = [](std::string_view key, std::string_view relation,
                        std::string_view value = "") {
    return fmt::format(
        R"({{"matchExpressions": [{{"key": "{}", "operator": "{}", "values": ["{}"]}}]}})", key,
        relation, value);
  };
  const std::vector<std::pair<std::string, bool>> terms{
      {"", true},
      {label("pool", "In", "gpu"), true},
      {label("pool", "In", "web"), false},
      {label("rack", "In"), false},
      {label("pool", "NotIn", "gpu"), false},
      {label("rack", "NotIn", "r1"), true},
      {label("pool", "Exists"), true},
      {label("pool", "DoesNotExist"), false},
      {label("major", "Gt", "7"), true},
      {label("major", "Lt", "8"), false},
      {label("pool", "Lt", "8"), false},
      {label("pool", "In", "web") + "," + label("major", "Exists"), true},
      {R"({"matchFields": [{"key": "metadata.name", "operator": "NotIn", "values": ["n1"]}]})",
       false}};
  for (const auto& [term, is_open] : terms) {
    const std::string pod_spec = fmt::format(
        R"({{"affinity": {{"nodeAffinity": {{"requiredDuringSchedulingIgnoredDuringExecution": {{
          "nodeSelectorTerms": [{}]}}}}}}}})",
        term);
    const Node node =
        facts({.labels = R"("pool": "gpu", "major": "8")", .pod_spec = pod_spec}).node;
    EXPECT_EQ(node.fault, is_open ? "" : "the pod template's nodeAffinity leaves it out") << term;
  }
}

class KubernetesLedger : public testing::Test {
 protected:
  KubernetesLedger() { ledger.set_node(facts(), at(0)); }

  NodeLedger ledger{seconds(30)};
};

TEST_F(KubernetesLedger, ReportsOnlyRealChangesAndWhatAListLeftOut) {
  EXPECT_THAT(ledger.take_changes(), SizeIs(1));
  ledger.set_node(facts(), at(5));
  ledger.hold(kFirst, on_card(0));
  ledger.set_pod("idle", "n1", {}, true);
  EXPECT_THAT(ledger.take_changes(), IsEmpty());

  ledger.set_pod("other", "n1", {.cpus = whole_cpus(2)}, true);
  ledger.set_pod("leftover", "n1", {.cpus = whole_cpus(1)}, false);
  EXPECT_EQ(ledger.take_changes().at(0).outside_cpus, whole_cpus(3));
  ledger.begin_pods();
  ledger.end_pods();
  EXPECT_EQ(ledger.take_changes().at(0).outside_cpus, whole_cpus(1));

  ledger.begin_nodes();
  ledger.end_nodes();
  EXPECT_TRUE(ledger.take_changes().at(0).is_gone);
  EXPECT_THAT(ledger.nodes(), IsEmpty());
}

TEST_F(KubernetesLedger, MarksCardsThatNoPlacementHoldsAndKeepsTheMarksStill) {
  ledger.hold(kFirst, on_card(3));
  ledger.set_pod("other", "n1", {.devices = 2}, true);
  EXPECT_THAT(outside_cards(ledger), ElementsAre(1, 2));

  ledger.release(kFirst);
  EXPECT_THAT(outside_cards(ledger), ElementsAre(1, 2));

  ledger.hold(kSecond, on_card(1));
  EXPECT_THAT(outside_cards(ledger), ElementsAre(2, 3));
}

TEST_F(KubernetesLedger, ClosesANodeThatHasItsMostPods) {
  ledger.set_node(facts({.pods = 2}), at(0));
  ledger.set_pod("other", "n1", {}, true);
  ledger.hold(kFirst, on_card(0));
  EXPECT_THAT(ledger.nodes().at(0).fault, HasSubstr("limit of 2 pods"));

  ledger.release(kFirst);
  EXPECT_EQ(ledger.nodes().at(0).fault, "");
}

TEST_F(KubernetesLedger, CountsPatienceFromTheLastTransition) {
  ledger.hold(kFirst, on_card(0));
  ledger.set_node(facts({.ready = "Unknown", .since = 0}), at(10));
  EXPECT_EQ(ledger.first_suspect()->due, at(31));

  ledger.set_node(facts({.since = 20}), at(20));
  EXPECT_FALSE(ledger.first_suspect());

  const NodeFacts again = facts({.ready = "Unknown", .since = 25});
  ledger.set_node(again, at(26));
  EXPECT_FALSE(ledger.judge("n1", again, at(45)));
  EXPECT_EQ(ledger.judge("n1", again, at(56)), "node n1 has not been ready for 30s");
  EXPECT_FALSE(ledger.first_suspect());
}

TEST_F(KubernetesLedger, TakesFalseThenUnknownForOneOutage) {
  ledger.hold(kFirst, on_card(0));
  ledger.set_node(facts({.ready = "False", .since = 0}), at(1));
  ledger.set_node(facts({.ready = "Unknown", .since = 20}), at(21));

  EXPECT_EQ(ledger.first_suspect()->due, at(31));
}

TEST_F(KubernetesLedger, LosesNoNodeThatTheServerNowSeesOtherwise) {
  ledger.hold(kFirst, on_card(0));
  ledger.set_node(facts({.ready = "Unknown"}), at(1));
  EXPECT_FALSE(ledger.judge("n1", facts({.since = 20}), at(40)));
  EXPECT_FALSE(ledger.judge("n1", facts({.ready = "Unknown", .since = 45}), at(50)));

  ledger.remove_node("n1");
  EXPECT_FALSE(ledger.judge("n1", facts(), at(60)));
  EXPECT_EQ(ledger.judge("n1", std::nullopt, at(70)), "node n1 has left the cluster");
}

}  // namespace
}  // namespace corq::exec::kubernetes
