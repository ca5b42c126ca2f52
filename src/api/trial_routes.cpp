#include <algorithm>
#include <array>
#include <random>
#include <set>

#include "api/handlers.h"
#include "api/listings.h"
#include "api/trials.h"
#include "os/machine.h"
#include "spec/experiment_json.h"
#include "spec/job_view.h"
#include "spec/masking.h"
#include "store/experiment_rows.h"
#include "store/long_read.h"

namespace corq::api {
namespace {

constexpr std::int64_t kUsualPage = 100;
constexpr std::int64_t kLargestPage = 1000;
constexpr std::int64_t kUsualSample = 1000;
constexpr std::int64_t kLargestSample = 10'000;
constexpr std::size_t kMostNames = 200;

/// The part of a listed job that a table of trials needs.
constexpr std::array kTrialFields{"id",          "index",  "name",      "stage",
                                  "state",       "reason", "exit_code", "started_at",
                                  "finished_at", "params", "results",   "results_step"};

struct Order {
  TrialColumn column;
  bool descends = false;
};

Order parse_order(std::string_view text) {
  const bool descends = text.starts_with('-');
  return {parse_trial_column(text.substr(descends ? 1 : 0)), descends};
}

/// Numbers come before words, and jobs without the value last, in either direction.
void sort_the_first(std::size_t count, std::vector<std::size_t>& numbers,
                    const Trials::Values& values, bool descends) {
  std::vector<std::optional<double>> figures(values.size());
  for (const std::size_t number : numbers) {
    figures[number] = values[number] ? number_in(*values[number]) : std::nullopt;
  }
  const auto group_of = [&](std::size_t at) { return std::pair(!values[at], !figures[at]); };
  const auto comes_before = [&](std::size_t left, std::size_t right) {
    if (group_of(left) != group_of(right)) {
      return group_of(left) < group_of(right);
    }
    const std::partial_ordering order =
        figures[left] ? figures[left] <=> figures[right] : values[left] <=> values[right];
    return std::is_eq(order) ? left < right : descends == std::is_gt(order);
  };
  std::ranges::partial_sort(numbers, numbers.begin() + static_cast<std::ptrdiff_t>(count),
                            comes_before);
}

JobId id_of(const Trials& trials, std::size_t number) {
  return trials.experiment().job_at(static_cast<std::int64_t>(number));
}

spec::Json show_trial(Job job) {
  job = spec::masked(std::move(job));
  for (auto& [name, value] : job.spec.trial.edit().params) {
    value = abridged_param(std::move(value));
  }
  spec::Json listed = spec::show_job(job, spec::Detail::listing);
  spec::ObjectWriter writer;
  for (const char* const field : kTrialFields) {
    writer.raw(field, std::move(listed.at(field)));
  }
  return writer.take();
}

void add_name(std::vector<std::string>& names, const std::string& name) {
  if (names.size() < kMostNames && !name.empty() && std::ranges::count(names, name) == 0) {
    names.push_back(name);
  }
}

/// In the order in which they were given.
std::vector<std::string> param_names(const Blueprint& blueprint) {
  std::vector<std::string> names;
  const auto add_those_of = [&](const Sweep& sweep) {
    for (const std::string& column : sweep.columns) {
      add_name(names, column);
    }
    for (const Axis& axis : sweep.axes) {
      add_name(names, axis.name);
    }
  };
  add_those_of(blueprint.rows);
  for (const Stage& stage : blueprint.stages) {
    add_those_of(stage.sweep);
  }
  return names;
}

/// The objective comes first.
std::vector<std::string> result_names(store::Database& database, const Experiment& experiment,
                                      const spec::Json& page) {
  std::set<std::string> seen = store::select_result_names(database, experiment);
  for (const spec::Json& trial : page) {
    for (const auto& result : trial.at("results").items()) {
      seen.insert(result.key());
    }
  }
  std::vector<std::string> names;
  add_name(names, experiment.objective.name);
  for (const std::string& name : seen) {
    add_name(names, name);
  }
  return names;
}

/// Every Nth job of a grid could miss whole values of a parameter, so they are drawn by lot. A
/// job's lot is always the same, which keeps a plot from flickering.
void keep_a_sample(std::size_t count, std::vector<std::size_t>& numbers, const Trials& trials,
                   const std::optional<BestTrial>& best) {
  if (numbers.size() <= count) {
    return;
  }
  std::mt19937_64 draw;
  std::vector<std::uint64_t> lots(numbers.back() + 1);
  for (std::size_t number = 0; number < lots.size(); ++number) {
    const std::uint64_t lot = draw();
    lots[number] = best && best->job == id_of(trials, number) ? 0 : lot;
  }
  std::ranges::nth_element(numbers, numbers.begin() + static_cast<std::ptrdiff_t>(count), {},
                           [&](std::size_t number) { return lots[number]; });
  numbers.resize(count);
  std::ranges::sort(numbers);
}

TrialColumn axis_in(const spec::Value& query, const std::string& name) {
  const spec::Value* const axis = member_of(query, name);
  if (axis == nullptr) {
    throw invalid("give both x and y, such as x=param.lr&y=result.loss");
  }
  return axis->parse(parse_trial_column);
}

}  // namespace

net::Response list_trials(const Call& call) {
  const spec::Value query = call.query();
  const std::size_t offset = offset_from(query);
  const auto limit =
      static_cast<std::size_t>(count_in(query, "limit", 1, kLargestPage).value_or(kUsualPage));
  const spec::Value* const sort = member_of(query, "sort");
  const Order order = sort == nullptr ? Order() : sort->parse(parse_order);

  net::Response response;
  store::read_in_turn(call.backend.reader, [&](store::Database& database) {
    Trials trials(database, *call.experiment);
    std::vector<std::size_t> numbers = trials.chosen_by(query);
    const std::size_t end = std::min(offset + limit, numbers.size());
    if (order.column.kind != TrialColumn::Kind::id) {
      sort_the_first(end, numbers, trials.values_of(order.column, os::wall_now()), order.descends);
    } else if (order.descends) {
      std::ranges::reverse(numbers);
    }
    std::vector<JobId> ids;
    for (std::size_t at = offset; at < end; ++at) {
      ids.push_back(id_of(trials, numbers[at]));
    }
    spec::Json page = spec::Json::array();
    store::select_jobs(database, ids, store::History::left_out, [&](Job job) {
      page.push_back(show_trial(std::move(job)));
      return true;
    });

    spec::ObjectWriter writer;
    writer("params", param_names(trials.blueprint()));
    writer("results", result_names(database, trials.experiment(), page));
    response = json_response(writer.raw("trials", std::move(page)).take());
    tell_total(response, numbers.size());
  });
  return response;
}

net::Response get_trial_points(const Call& call) {
  const spec::Value query = call.query();
  const auto limit =
      static_cast<std::size_t>(count_in(query, "limit", 1, kLargestSample).value_or(kUsualSample));
  const TrialColumn x = axis_in(query, "x");
  const TrialColumn y = axis_in(query, "y");

  net::Response response;
  store::read_in_turn(call.backend.reader, [&](store::Database& database) {
    Trials trials(database, *call.experiment);
    std::vector<std::size_t> numbers = trials.chosen_by(query);
    const Trials::Values xs = trials.values_of(x, os::wall_now());
    const Trials::Values ys = trials.values_of(y, os::wall_now());
    std::erase_if(numbers, [&](std::size_t number) { return !xs[number] || !ys[number]; });
    const std::size_t total = numbers.size();
    keep_a_sample(limit, numbers, trials, store::select_best(database, trials.experiment()));

    spec::Json points = spec::Json::array();
    for (const std::size_t number : numbers) {
      spec::ObjectWriter point;
      point("job", id_of(trials, number))("state", trials.statuses().at(number).state);
      point.raw("x", spec::show_value(*xs[number])).raw("y", spec::show_value(*ys[number]));
      points.push_back(point.take());
    }
    response = json_response(points);
    tell_total(response, total);
  });
  return response;
}

}  // namespace corq::api
