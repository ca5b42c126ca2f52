#include "spec/sweep/graph.h"

#include <fmt/format.h>

#include <algorithm>

#include "spec/csv/rows.h"
#include "spec/text.h"

namespace corq::spec {
namespace {

constexpr std::size_t kMostEdges = 1'000'000;
constexpr std::size_t kMostOfACycleShown = 12;

/// Connects one stage. `edges` counts those of all stages as they are named, repeats too.
class Linker {
 public:
  Linker(const Outline& outline, std::vector<Stage>& stages, std::size_t index, std::size_t& edges)
      : outline_(outline),
        stages_(stages),
        entry_(outline.entries()[index]),
        stage_(stages[index]),
        edges_(edges) {}

  void connect() {
    for (const Outline::Link& link : entry_.links) {
      const Value& named = *link.value;
      const std::string key = named.name();
      const Value where{.key = entry_.name + ": " + key, .place = named.place};
      for (const Value& item :
           named.kind == Value::Kind::text ? std::vector{named} : named.as_list()) {
        if (key == "when") {
          add_condition(item.as_text(), link.scope, where);
        } else {
          add_edges(item.as_text(), key == "after", link.scope, where);
        }
      }
    }
    if (!stage_.spec.routine->inputs.empty()) {
      for (Input& input : stage_.spec.routine.edit().inputs) {
        feed(input);
      }
    }
    settle_edges();
  }

 private:
  void count_edges(Outline::Span parents) {
    edges_ += parents.end - parents.first;
    if (edges_ > kMostEdges) {
      throw invalid(fmt::format("the pipeline has more than {} dependencies", kMostEdges));
    }
  }

  void add_edges(std::string_view names, bool needs_success, const std::string& scope,
                 const Value& where) {
    for (const std::string_view name : split(names, ',')) {
      const Outline::Span span = outline_.find(std::string(trimmed(name)), scope, where);
      count_edges(span);
      for (std::size_t parent = span.first; parent < span.end; ++parent) {
        stage_.after.push_back({parent, needs_success});
      }
    }
  }

  std::size_t one_named(const std::string& name, const std::string& scope, const Value& where) {
    const Outline::Span span = outline_.find(name, scope, where);
    if (span.end - span.first > 1) {
      throw where.error(fmt::format("{} is a pipeline; name one of its jobs, such as {}", name,
                                    stages_[span.first].name));
    }
    count_edges(span);
    implied_.push_back(span.first);
    return span.first;
  }

  void add_condition(const std::string& text, const std::string& scope, const Value& where) {
    const std::size_t dot = text.find('.');
    const std::size_t sign = std::min(text.find_first_of("<>=!"), text.size());
    const std::size_t rest = std::min(text.find_first_not_of("<>=!", sign), text.size());
    const std::string word = text.substr(sign, rest - sign);
    const auto comparison = from_word<Comparison>(word == "=" ? "==" : word);
    std::string_view value = trimmed(std::string_view(text).substr(rest));
    if (value.size() > 1 && value.find_first_of("'\"") == 0 && value.back() == value.front()) {
      value = value.substr(1, value.size() - 2);
    }
    if (dot >= sign || !comparison || rest == text.size()) {
      throw where.error(in_quotes(text) +
                        " is not JOB.NAME, a sign and a value, such as "
                        "evaluate.accuracy >= 0.9");
    }
    if (!number_in(value) && comparison != Comparison::equal && comparison != Comparison::unequal) {
      throw where.error(in_quotes(value) + " is not a number, so only == and != apply to it");
    }
    const std::size_t parent = one_named(std::string(trimmed(text.substr(0, dot))), scope, where);
    if (size_of(stages_[parent].sweep) > 1) {
      throw where.error(
          fmt::format("{} is a sweep, so it reports many values; test a job that "
                      "sums them up",
                      stages_[parent].name));
    }
    stage_.when.push_back({parent, std::string(trimmed(text.substr(dot + 1, sign - dot - 1))),
                           *comparison, std::string(value)});
  }

  void feed(Input& input) {
    if (input.stage.empty()) {
      return;
    }
    const Value where{.key = entry_.name + ": input " + input.name, .place = entry_.place};
    const Stage& maker = stages_[one_named(input.stage, entry_.scope, where)];
    const std::vector<Output>& outputs = maker.spec.routine->outputs;
    const auto output = std::ranges::find(outputs, lower_case(input.output),
                                          [](const Output& each) { return lower_case(each.name); });
    if (output == outputs.end()) {
      std::vector<std::string_view> names;
      std::ranges::transform(outputs, std::back_inserter(names), &Output::name);
      throw where.error(fmt::format("{} has no output {}{}", maker.name, in_quotes(input.output),
                                    names.empty() ? "" : suggestion(input.output, names)));
    }
    input.stage = maker.name;
    input.output = output->name;
    input.place = maker.spec.routine->store;
    input.form = output->is_multiple ? InputForm::whole : InputForm::only_file;
    if (size_of(maker.sweep) > 1) {
      input.form = InputForm::gathered;
    }
  }

  /// An input or a condition waits for success, unless `after_any` says otherwise.
  void settle_edges() {
    std::vector<Edge>& edges = stage_.after;
    std::ranges::stable_sort(edges, std::greater(), &Edge::needs_success);
    for (const std::size_t parent : implied_) {
      edges.push_back({parent, true});
    }
    std::ranges::stable_sort(edges, {}, &Edge::stage);
    const auto repeats = std::ranges::unique(edges, {}, &Edge::stage);
    edges.erase(repeats.begin(), repeats.end());
  }

  const Outline& outline_;
  std::vector<Stage>& stages_;
  const Outline::Entry& entry_;
  Stage& stage_;
  std::size_t& edges_;
  std::vector<std::size_t> implied_;
};

/// For each stage, how many of its parents can never end. None, unless it is in or behind a cycle.
std::vector<std::size_t> count_stuck_parents(const std::vector<Stage>& stages) {
  std::vector<std::size_t> stuck(stages.size());
  std::vector<std::vector<std::size_t>> children(stages.size());
  std::vector<std::size_t> free;
  for (std::size_t stage = 0; stage < stages.size(); ++stage) {
    stuck[stage] = stages[stage].after.size();
    for (const Edge& edge : stages[stage].after) {
      children[edge.stage].push_back(stage);
    }
    if (stuck[stage] == 0) {
      free.push_back(stage);
    }
  }
  for (std::size_t next = 0; next < free.size(); ++next) {
    for (const std::size_t child : children[free[next]]) {
      if (--stuck[child] == 0) {
        free.push_back(child);
      }
    }
  }
  return stuck;
}

void refuse_cycle(const Outline& outline, const std::vector<Stage>& stages) {
  const std::vector<std::size_t> stuck = count_stuck_parents(stages);
  const auto start = std::ranges::find_if(stuck, [](std::size_t count) { return count > 0; });
  if (start == stuck.end()) {
    return;
  }
  std::vector<std::size_t> walk;
  std::vector<bool> is_seen(stages.size());
  auto stage = static_cast<std::size_t>(start - stuck.begin());
  for (; !is_seen[stage];) {
    is_seen[stage] = true;
    walk.push_back(stage);
    stage = std::ranges::find_if(stages[stage].after, [&](const Edge& edge) {
              return stuck[edge.stage] > 0;
            })->stage;
  }
  std::vector<std::string_view> path{stages[stage].name};
  for (auto step = walk.rbegin(); *step != stage && path.size() < kMostOfACycleShown; ++step) {
    path.emplace_back(stages[*step].name);
  }
  throw Value{.place = outline.entries()[stage].place}.error(
      fmt::format("these jobs wait for each other: {}{} -> {}", fmt::join(path, " -> "),
                  path.size() == kMostOfACycleShown ? " -> ..." : "", stages[stage].name));
}

}  // namespace

void connect_stages(const Outline& outline, std::vector<Stage>& stages) {
  std::size_t edges = 0;
  for (std::size_t index = 0; index < stages.size(); ++index) {
    Linker(outline, stages, index, edges).connect();
  }
  refuse_cycle(outline, stages);
}

}  // namespace corq::spec
