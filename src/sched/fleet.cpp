#include "sched/fleet.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "model/gpu_types.h"

namespace corq::sched {
namespace {

bool matches(const Machine& machine, const Labels& labels) {
  return !machine.node.is_gone && has_all(machine.node.labels, labels);
}

/// Indices shift when a card drops out, so they count only where a UUID is missing.
bool is_same_card(const Gpu& gpu, const GpuShare& share) {
  const bool both_have_uuids = !gpu.uuid.empty() && !share.uuid.empty();
  return both_have_uuids ? gpu.uuid == share.uuid : gpu.index == share.index;
}

}  // namespace

Fleet::Fleet(std::vector<Node> nodes) : all_cards_(type_count()) {
  for (const Node& node : nodes) {
    learn_terms_of(node);
  }
  for (Node& node : nodes) {
    put(machines_.size(), std::move(node));
  }
}

bool Fleet::has_terms_for(const Node& node) const {
  return (knows_slices_ || !Slicing(node.slices_per_gpu).is_sliced()) &&
         std::ranges::all_of(node.gpus, [this](const Gpu& gpu) {
           return std::ranges::binary_search(type_names_, gpu.type);
         });
}

std::vector<TypeId> Fleet::learn_terms_of(const Node& node) {
  knows_slices_ = knows_slices_ || Slicing(node.slices_per_gpu).is_sliced();
  std::set<std::string> names;
  for (const Gpu& gpu : node.gpus) {
    names.insert(gpu.type);
  }
  std::vector<TypeId> added;
  for (const std::string& name : names) {
    const auto place = std::ranges::lower_bound(type_names_, name);
    if (place == type_names_.end() || *place != name) {
      added.push_back(static_cast<TypeId>(place - type_names_.begin()));
      type_names_.insert(place, name);
    }
  }
  if (!added.empty()) {
    all_cards_ = Tally(type_count());
    all_gpus_ = {};
    all_cpus_ = {};
    outfits_.clear();
    for (Machine& machine : machines_) {
      number_cards(machine);
      count(machine, true);
    }
  }
  return added;
}

void Fleet::put(NodeId id, Node node) {
  ++version_;
  if (id < machines_.size()) {
    count(machines_[id], false);
    ids_.erase(machines_[id].node.name);
  } else {
    machines_.emplace_back();
  }
  Machine& machine = machines_[id];
  const Slicing slicing(node.slices_per_gpu);
  machine = {.id = id, .slicing = slicing, .node = std::move(node)};
  machine.knows_topology = std::ranges::any_of(
      machine.node.gpus, [](const Gpu& gpu) { return gpu.numa_node || !gpu.links.empty(); });
  number_cards(machine);
  count(machine, true);
  ids_.emplace(machine.node.name, id);
  gone_.set(id, machine.node.is_gone);
  idle_.reset(id, machine.idle_room());
  for (const auto& [labels, kept] : selections_) {
    if (const std::shared_ptr<Selection> selection = kept.lock()) {
      selection->nodes.set(id, matches(machine, labels));
    }
  }
}

void Fleet::number_cards(Machine& machine) const {
  machine.card_types.clear();
  machine.types.clear();
  for (const Gpu& gpu : machine.node.gpus) {
    const TypeId type = machine.card_types.emplace_back(type_named(gpu.type));
    if (std::ranges::count(machine.types, type) == 0) {
      machine.types.push_back(type);
    }
  }
}

void Fleet::count(const Machine& machine, bool is_in) {
  if (machine.node.is_gone) {
    return;
  }
  const int sign = is_in ? 1 : -1;
  Outfit outfit{std::vector<Gpus>(type_count()), machine.slicing};
  for (const TypeId type : machine.card_types) {
    outfit.cards[type] += whole_gpus(1);
    all_cards_[type] += whole_gpus(sign);
    all_gpus_ += whole_gpus(sign);
  }
  all_cpus_ += machine.node.cpus * sign;
  NodeSet& nodes = outfits_[outfit];
  nodes.set(machine.id, is_in);
  if (nodes.size() == 0) {
    outfits_.erase(outfit);
  }
}

std::optional<NodeId> Fleet::find(const std::string& name) const {
  const auto entry = ids_.find(name);
  return entry == ids_.end() ? std::nullopt : std::optional(entry->second);
}

TypeId Fleet::type_named(std::string_view name) const {
  return name.empty()
             ? kAnyGpu
             : static_cast<TypeId>(std::ranges::find(type_names_, name) - type_names_.begin());
}

std::string_view Fleet::name_of(TypeId type) const {
  return type < type_names_.size() ? std::string_view(type_names_[type]) : "";
}

Types Fleet::types_named(std::string_view list) const {
  if (list.find(kTypeSeparator) == std::string_view::npos) {
    return Types(type_named(list));
  }
  const TypeId unknown = type_names_.size();
  std::vector<TypeId> known;
  for (const std::string_view name : gpu_types_in(list)) {
    if (const TypeId type = type_named(name); type < unknown) {
      known.push_back(type);
    }
  }
  const Types types = known.empty() ? Types(unknown) : Types::among(std::move(known));
  // A list of all that there is waits in line with the jobs that take any.
  return types.breadth() > 1 && types.breadth() == type_names_.size() ? Types() : types;
}

std::string Fleet::name_of(const Types& types) const {
  std::vector<std::string_view> names;
  for (const TypeId type : types.listed()) {
    names.push_back(name_of(type));
  }
  return fmt::format("{}", fmt::join(names, kTypeSeparator));
}

Selector Fleet::selector_for(const Labels& labels) const {
  if (labels.empty()) {
    return {};
  }
  std::shared_ptr<Selection> selection = selections_[labels].lock();
  if (!selection) {
    selections_[labels] = selection = std::make_shared<Selection>(Selection{labels});
    for (const Machine& machine : machines_) {
      selection->nodes.set(machine.id, matches(machine, labels));
    }
    std::erase_if(selections_, [](const auto& entry) { return entry.second.expired(); });
  }
  return Selector(std::move(selection));
}

Demand Fleet::demand_of(const std::vector<ReplicaGroup>& groups, const Selector& selector) const {
  Demand demand;
  demand.reserve(groups.size());
  for (const ReplicaGroup& group : groups) {
    const Resources& each = group.resources;
    demand.push_back({each.gpus, types_named(each.gpu_type), each.cpus,
                      each.memory.value_or(Bytes{}), group.count, selector});
  }
  return demand;
}

Demand Fleet::demand_of(const JobSpec& spec) const {
  return demand_of(replica_groups(spec), selector_for(spec.node_selector));
}

Kind Fleet::kind_of(const Demand& demand) const {
  const Need& largest = *std::ranges::max_element(demand, {}, &Need::gpus);
  if (largest.gpus == Gpus{}) {
    return {kNoGpu, largest.selector};
  }
  return {.types = type_names_.size() == 1 ? Types(0) : largest.type,
          .selector = largest.selector,
          .takes_slices = knows_slices_ && largest.is_share()};
}

bool Fleet::stays_open(const Seats& seats, Time until) const {
  return std::ranges::all_of(
      seats, [&](const Seat& seat) { return machines_[seat.node].closes_at() >= until; });
}

Tally Fleet::tally_of(const Seats& seats) const {
  Tally tally(type_count());
  for (const Seat& seat : seats) {
    for (const std::size_t card : seat.cards) {
      tally[machines_[seat.node].card_types[card]] += seat.per_card;
    }
  }
  return tally;
}

std::vector<Placement> Fleet::placements_of(const Seats& seats) const {
  std::vector<Placement> placements;
  placements.reserve(seats.size());
  for (const Seat& seat : seats) {
    const Node& node = machines_[seat.node].node;
    Placement& placement = placements.emplace_back(Placement{
        .node = node.name, .boot_id = node.boot_id, .cpus = seat.cpus, .memory = seat.memory});
    for (const std::size_t card : seat.cards) {
      placement.gpus.push_back({node.gpus[card].index, node.gpus[card].uuid, seat.per_card});
    }
  }
  return placements;
}

std::optional<Seat> Fleet::seat_of(const Placement& placement) const {
  std::optional<NodeId> id = find(placement.node);
  // A lone machine that was renamed under its jobs is still on the same boot.
  if (!id && machines_.size() == 1 && !placement.boot_id.empty() &&
      machines_.front().node.boot_id == placement.boot_id) {
    id = 0;
  }
  if (!id) {
    return std::nullopt;
  }
  Seat seat{
      .node = *id, .per_card = whole_gpus(1), .cpus = placement.cpus, .memory = placement.memory};
  const std::vector<Gpu>& gpus = machines_[*id].node.gpus;
  for (const GpuShare& share : placement.gpus) {
    const auto gpu = std::ranges::find_if(gpus, [&](auto& g) { return is_same_card(g, share); });
    if (gpu != gpus.end()) {
      seat.cards.push_back(static_cast<Cards::value_type>(gpu - gpus.begin()));
      seat.per_card = share.share;
    }
  }
  return seat;
}

bool Fleet::is_all_of(const Seat& seat, const Placement& placement) const {
  return seat.cards.size() == placement.gpus.size() &&
         machines_[seat.node].node.name == placement.node;
}

Demand Fleet::as_counted(Demand demand) const {
  for (Need& need : demand) {
    if (need.gpus > Gpus{} && (knows_slices_ || !need.selector.is_any())) {
      count_as_offered(need);
    }
  }
  return demand;
}

void Fleet::count_as_offered(Need& need) const {
  std::vector<TypeId> types;
  Gpus least = whole_gpus(1);
  for (const auto& [outfit, nodes] : outfits_) {
    if (!outfit.slicing.allows(need) || !need.selector.overlaps(nodes)) {
      continue;
    }
    for (TypeId type = 0; type < outfit.cards.size(); ++type) {
      if (need.accepts(type) && outfit.cards[type] > Gpus{}) {
        types.push_back(type);
        least = std::min(least, outfit.slicing.per_card(need));
      }
    }
  }
  if (types.empty()) {
    return;
  }
  need.gpus = need.is_share() ? least : need.gpus;
  if (const Types offered = Types::among(std::move(types));
      offered.breadth() < type_names_.size()) {
    need.type = offered;
  }
}

std::optional<Allowance> Fleet::after(Allowance allowance, const Demand& demand) const {
  return knows_slices_ || !demand.front().selector.is_any()
             ? after_counted(std::move(allowance), as_counted(demand))
             : after_counted(std::move(allowance), demand);
}

std::optional<Allowance> Fleet::after_counted(Allowance allowance, const Demand& demand) const {
  SmallVector<const Need*, 4> needs;
  for (const Need& need : demand) {
    if (need.gpus > Gpus{}) {
      needs.push_back(&need);
    }
  }
  // Those with the least choice come first.
  const auto choice = [&](const Need* need) {
    return std::pair(need->type.breadth(), allowance.of(need->type));
  };
  std::sort(needs.begin(), needs.end(), [&](auto* a, auto* b) { return choice(a) < choice(b); });
  for (const Need* need : needs) {
    const Gpus gpus = need->gpus * need->count;
    if (allowance.of(need->type) < gpus ||
        (need->type.breadth() > 1 && !one_node_could_give(allowance, *need))) {
      return std::nullopt;
    }
    allowance.take(need->type, gpus);
  }
  return allowance;
}

/// Allowances for types that never share a node do not add up.
bool Fleet::one_node_could_give(const Allowance& allowance, const Need& need) const {
  return std::ranges::any_of(outfits_, [&](const auto& entry) {
    const auto& [outfit, nodes] = entry;
    const std::vector<Gpus>& build = outfit.cards;
    const Gpus per_card = outfit.slicing.per_card(need);
    std::size_t cards = 0;
    for (TypeId type = 0; type < build.size(); ++type) {
      const Gpus allowed = need.accepts(type) ? std::min(build[type], allowance.of(type)) : Gpus{};
      cards += static_cast<std::size_t>(allowed.value / per_card.value);
    }
    return cards >= need.cards() && outfit.slicing.allows(need) && need.selector.overlaps(nodes);
  });
}

}  // namespace corq::sched
