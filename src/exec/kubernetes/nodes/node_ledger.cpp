#include "exec/kubernetes/nodes/node_ledger.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/format.h"

namespace corq::exec::kubernetes {
namespace {

/// Kubernetes cuts the time of a transition to whole seconds.
constexpr auto kClockStep = std::chrono::seconds(1);

/// For a watch that lags behind the API server's own word.
constexpr auto kNextLook = std::chrono::seconds(2);

/// Kubernetes tells how many cards others hold, but not which. Marks stay where they were, so
/// that a card which the scheduler is giving away is not the one that turns out to be taken.
void mark_outside(std::int64_t devices, const std::set<int>& held,
                  const std::optional<Node>& before, Node& node) {
  const std::int64_t slices = node.slices_per_gpu.value_or(1);
  std::int64_t left = (devices + slices - 1) / slices;
  const auto mark = [&](const auto& may_take) {
    for (auto card = node.gpus.rbegin(); card != node.gpus.rend() && left > 0; ++card) {
      if (card->state == GpuState::ready && may_take(*card)) {
        card->state = GpuState::outside;
        card->note = "another pod holds it";
        --left;
      }
    }
  };
  const auto is_free = [&](const Gpu& card) { return !held.contains(card.index); };
  mark([&](const Gpu& card) {
    const auto index = static_cast<std::size_t>(card.index);
    return is_free(card) && before && index < before->gpus.size() &&
           before->gpus[index].state == GpuState::outside;
  });
  mark(is_free);
  // Slices of one card can be both ours and others', and then no more may be given out.
  mark([&](const Gpu& /*card*/) { return slices > 1; });
}

}  // namespace

void NodeLedger::begin_nodes() {
  is_listing_nodes_ = true;
  for (auto& [name, entry] : entries_) {
    entry.is_in_list = false;
  }
}

void NodeLedger::set_node(NodeFacts facts, Time now) {
  Entry& entry = touch(facts.node.name);
  const std::optional<Unreadiness> before = entry.facts ? entry.facts->unreadiness : std::nullopt;
  const std::optional<Unreadiness>& after = facts.unreadiness;
  // From False to Unknown is a transition, but no break. Only a watch shows that none lay between.
  const bool is_unbroken =
      before && after &&
      (before == after || (!is_listing_nodes_ && before->status != after->status));
  if (!is_unbroken) {
    entry.is_lost = false;
    entry.suspect_from = after ? std::min(after->since + kClockStep, now) + patience_ : Time();
  }
  entry.facts = std::move(facts);
  entry.is_in_list = true;
}

void NodeLedger::remove_node(const std::string& name) {
  Entry& entry = touch(name);
  entry.facts.reset();
  entry.suspect_from = Time();
}

void NodeLedger::end_nodes() {
  is_listing_nodes_ = false;
  for (const auto& [name, entry] : entries_) {
    if (entry.facts && !entry.is_in_list) {
      remove_node(name);
    }
  }
}

void NodeLedger::begin_pods() {
  for (auto& [uid, pod] : pods_) {
    pod.is_in_list = false;
  }
}

void NodeLedger::set_pod(const std::string& uid, const std::string& node, Amounts requests,
                         bool is_listed) {
  remove_pod(uid);
  pods_.emplace(uid, Pod{.node = node, .requests = requests, .is_listed = is_listed});
  Entry& entry = touch(node);
  entry.others = entry.others + requests;
  ++entry.other_pods;
}

void NodeLedger::remove_pod(const std::string& uid) {
  if (const auto pod = pods_.extract(uid)) {
    Entry& entry = touch(pod.mapped().node);
    entry.others = entry.others - pod.mapped().requests;
    --entry.other_pods;
  }
}

void NodeLedger::end_pods() {
  std::vector<std::string> vanished;
  for (const auto& [uid, pod] : pods_) {
    if (pod.is_listed && !pod.is_in_list) {
      vanished.push_back(uid);
    }
  }
  for (const std::string& uid : vanished) {
    remove_pod(uid);
  }
}

void NodeLedger::hold(ReplicaKey key, const Placement& placement) {
  if (!placements_.emplace(key, placement.node).second) {
    return;
  }
  Entry& entry = touch(placement.node);
  std::vector<int>& cards = entry.held_cards[key];
  for (const GpuShare& share : placement.gpus) {
    cards.push_back(share.index);
  }
  entry.is_lost = false;
}

void NodeLedger::release(ReplicaKey key) {
  if (const auto placement = placements_.extract(key)) {
    touch(placement.mapped()).held_cards.erase(key);
  }
}

std::vector<Node> NodeLedger::nodes() {
  settle();
  std::vector<Node> nodes;
  for (const auto& [name, entry] : entries_) {
    if (entry.described) {
      nodes.push_back(*entry.described);
    }
  }
  return nodes;
}

std::vector<Node> NodeLedger::take_changes() {
  settle();
  std::vector<Node> changes;
  for (auto& [name, node] : std::exchange(changes_, {})) {
    changes.push_back(std::move(node));
  }
  return changes;
}

std::optional<Suspect> NodeLedger::first_suspect() {
  settle();
  std::optional<Suspect> first;
  for (const std::string& name : suspects_) {
    if (const Time due = entries_.at(name).suspect_from; !first || due < first->due) {
      first = {name, due};
    }
  }
  return first;
}

std::optional<std::string> NodeLedger::judge(const std::string& name,
                                             const std::optional<NodeFacts>& fresh, Time now) {
  settle();
  if (!suspects_.contains(name) || now < entries_.at(name).suspect_from) {
    return std::nullopt;
  }
  Entry& entry = touch(name);
  entry.is_lost = entry.facts ? fresh && fresh->unreadiness == entry.facts->unreadiness : !fresh;
  if (!entry.is_lost) {
    entry.suspect_from = now + kNextLook;
    return std::nullopt;
  }
  return entry.facts
             ? fmt::format("node {} has not been ready for {}", name, format_duration(patience_))
             : fmt::format("node {} has left the cluster", name);
}

NodeLedger::Entry& NodeLedger::touch(const std::string& name) {
  touched_.insert(name);
  return entries_[name];
}

/// Brings all that follows from the touched entries up to date.
void NodeLedger::settle() {
  for (const std::string& name : std::exchange(touched_, {})) {
    Entry& entry = entries_.at(name);
    if (entry.facts) {
      if (Node node = describe(entry); node != entry.described) {
        changes_[name] = node;
        entry.described = std::move(node);
      }
    } else if (entry.described) {
      entry.described->is_gone = true;
      changes_[name] = *std::exchange(entry.described, std::nullopt);
    }

    if (!entry.held_cards.empty() && !entry.is_lost && (!entry.facts || entry.facts->unreadiness)) {
      suspects_.insert(name);
    } else {
      suspects_.erase(name);
    }
    if (!entry.facts && entry.held_cards.empty() && entry.other_pods == 0) {
      entries_.erase(name);
    }
  }
}

Node NodeLedger::describe(const Entry& entry) {
  Node node = entry.facts->node;
  node.outside_cpus = std::min(entry.others.cpus, node.cpus);
  node.outside_memory = std::min(entry.others.memory, node.memory);
  if (entry.others.devices > 0) {
    std::set<int> held;
    for (const auto& [key, cards] : entry.held_cards) {
      held.insert(cards.begin(), cards.end());
    }
    mark_outside(entry.others.devices, held, entry.described, node);
  }
  const std::optional<std::int64_t> most = entry.facts->most_pods;
  if (node.fault.empty() && most && entry.other_pods + std::ssize(entry.held_cards) >= *most) {
    node.fault = fmt::format("it has reached its limit of {} pods", *most);
  }
  return node;
}

}  // namespace corq::exec::kubernetes
