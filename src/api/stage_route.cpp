#include <algorithm>
#include <numeric>
#include <span>

#include "api/handlers.h"
#include "api/listings.h"
#include "api/trials.h"
#include "spec/json.h"
#include "store/long_read.h"

namespace corq::api {
namespace {

constexpr std::int64_t kUsualPage = 100;
constexpr std::int64_t kLargestPage = 1000;

/// A stage that follows a nested pipeline waits for each of its stages.
constexpr std::size_t kMostEdgesShown = 100;

struct StageCounts {
  Tally counts;
  std::int64_t jobs = 0;
  std::int64_t spared = 0;
};

/// For each stage, the length of the longest chain of stages before it.
std::vector<std::size_t> layers_of(const std::vector<Stage>& stages) {
  std::vector<std::vector<std::size_t>> children(stages.size());
  std::vector<std::size_t> parents_left(stages.size());
  std::vector<std::size_t> settled;
  for (std::size_t stage = 0; stage < stages.size(); ++stage) {
    for (const Edge& edge : stages[stage].after) {
      children[edge.stage].push_back(stage);
    }
    parents_left[stage] = stages[stage].after.size();
    if (parents_left[stage] == 0) {
      settled.push_back(stage);
    }
  }
  std::vector<std::size_t> layers(stages.size());
  for (std::size_t next = 0; next < settled.size(); ++next) {
    const std::size_t parent = settled[next];
    for (const std::size_t child : children[parent]) {
      layers[child] = std::max(layers[child], layers[parent] + 1);
      if (--parents_left[child] == 0) {
        settled.push_back(child);
      }
    }
  }
  return layers;
}

std::vector<StageCounts> count_by_stage(Trials& trials) {
  std::vector<StageCounts> stages(trials.blueprint().stages.size());
  std::int64_t number = 0;
  for (const store::TrialStatus& status : trials.statuses()) {
    StageCounts& stage = stages[trials.blueprint().position_of(number++).stage];
    ++stage.counts[status.state];
    ++stage.jobs;
    stage.spared += is_spared(status.state, status.reason) ? 1 : 0;
  }
  return stages;
}

void write_counts(spec::ObjectWriter& writer, const StageCounts& stage) {
  spec::ObjectWriter counts;
  for (const std::string_view word : kWords<JobState>) {
    counts(word.data(), stage.counts[from_word<JobState>(word).value()]);
  }
  const Experiment alone{.size = stage.jobs, .counts = stage.counts, .spared = stage.spared};
  writer("state", state_by_counts(alone))("jobs", stage.jobs);
  writer.raw("counts", counts.take())("needless", stage.spared);
}

void write_links(spec::ObjectWriter& writer, const Stage& stage, const std::vector<Stage>& all) {
  spec::Json after = spec::Json::array();
  for (const Edge& edge :
       std::span(stage.after).first(std::min(stage.after.size(), kMostEdgesShown))) {
    spec::ObjectWriter shown;
    shown("stage", all[edge.stage].name)("needs_success", edge.needs_success);
    after.push_back(shown.take());
  }
  spec::Json when = spec::Json::array();
  for (const Condition& condition : stage.when) {
    spec::ObjectWriter shown;
    shown("stage", all[condition.stage].name)("name", condition.name);
    shown("comparison", condition.comparison)("value", condition.value);
    when.push_back(shown.take());
  }
  writer("parents", stage.after.size()).raw("after", std::move(after)).raw("when", std::move(when));
}

}  // namespace

net::Response list_stages(const Call& call) {
  const spec::Value query = call.query();
  const std::size_t offset = offset_from(query);
  const auto limit =
      static_cast<std::size_t>(count_in(query, "limit", 1, kLargestPage).value_or(kUsualPage));
  const std::vector<JobState> states = states_in(query);

  net::Response response;
  store::read_in_turn(call.backend.reader, [&](store::Database& database) {
    Trials trials(database, *call.experiment);
    const std::vector<Stage>& stages = trials.blueprint().stages;
    const std::vector<StageCounts> counts = count_by_stage(trials);
    const std::vector<std::size_t> layers = layers_of(stages);

    std::vector<std::size_t> chosen(stages.size());
    std::iota(chosen.begin(), chosen.end(), 0);
    std::erase_if(chosen, [&](std::size_t stage) {
      const auto has_jobs = [&](JobState state) { return counts[stage].counts[state] > 0; };
      return !states.empty() && std::ranges::none_of(states, has_jobs);
    });
    std::ranges::stable_sort(chosen, {}, [&](std::size_t stage) { return layers[stage]; });

    spec::Json page = spec::Json::array();
    for (std::size_t at = offset; at < std::min(offset + limit, chosen.size()); ++at) {
      const Stage& stage = stages[chosen[at]];
      spec::ObjectWriter writer;
      writer("name", stage.name)("layer", layers[chosen[at]]);
      writer("first_job", trials.experiment().job_at(stage.first));
      write_counts(writer, counts[chosen[at]]);
      write_links(writer, stage, stages);
      page.push_back(writer.take());
    }
    response = json_response(page);
    tell_total(response, chosen.size());
  });
  return response;
}

}  // namespace corq::api
