#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "exec/kubernetes/nodes/node_facts.h"
#include "exec/kubernetes/nodes/pod_requests.h"
#include "model/attempt.h"

namespace corq::exec::kubernetes {

/// A node that holds placements, and that is not ready or not in the cluster.
struct Suspect {
  std::string name;
  Time due;  ///< When to ask the API server whether that is still so.
};

/// Puts together what nodes offer and what is held on them. It has no clock, thread or lock.
class NodeLedger {
 public:
  explicit NodeLedger(Duration patience) : patience_(patience) {}

  // What is not set between the beginning of a list and its end has vanished.
  void begin_nodes();
  void set_node(NodeFacts facts, Time now);
  void remove_node(const std::string& name);
  void end_nodes();

  /// `is_listed` is false for corq's own leftovers, of which a list says nothing.
  void begin_pods();
  void set_pod(const std::string& uid, const std::string& node, Amounts requests, bool is_listed);
  void remove_pod(const std::string& uid);
  void end_pods();

  void hold(ReplicaKey key, const Placement& placement);
  void release(ReplicaKey key);

  std::vector<Node> nodes();

  /// The nodes that differ from when they were last taken, or all that never were.
  std::vector<Node> take_changes();

  std::optional<Suspect> first_suspect();

  /// Takes the API server's fresh word on a suspect. If the node is lost, says why.
  std::optional<std::string> judge(const std::string& name, const std::optional<NodeFacts>& fresh,
                                   Time now);

 private:
  struct Entry {
    std::optional<NodeFacts> facts;
    bool is_in_list = false;
    Time suspect_from;  ///< When its patience runs out, or the next look is due.
    bool is_lost = false;

    Amounts others;
    std::int64_t other_pods = 0;
    std::map<ReplicaKey, std::vector<int>> held_cards;

    std::optional<Node> described;
  };

  struct Pod {
    std::string node;
    Amounts requests;
    bool is_in_list = true;
    bool is_listed = true;
  };

  Entry& touch(const std::string& name);
  void settle();
  static Node describe(const Entry& entry);

  Duration patience_;
  std::map<std::string, Entry> entries_;
  std::unordered_map<std::string, Pod> pods_;
  std::map<ReplicaKey, std::string> placements_;
  bool is_listing_nodes_ = false;

  std::set<std::string> touched_;
  std::set<std::string> suspects_;
  std::map<std::string, Node> changes_;
};

}  // namespace corq::exec::kubernetes
