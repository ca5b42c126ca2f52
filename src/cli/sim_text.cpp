#include "cli/sim_text.h"

#include <fmt/core.h>

#include <cmath>

#include "cli/terminal.h"
#include "model/advice.h"
#include "model/format.h"
#include "model/plural.h"
#include "spec/text.h"

namespace corq::cli {
namespace {

using sim::Figures;
using sim::PackingFigures;

std::string percent(double share) {
  return fmt::format("{:.2f}%", share * 100);
}

/// With at most one decimal, which a mean of counts needs.
std::string amount(double number) {
  return format_thousandths(std::llround(number * 10) * 100);
}

std::string span(Duration duration) {
  if (duration < std::chrono::seconds(1)) {
    return format_duration(duration);
  }
  if (duration < std::chrono::minutes(1)) {
    return format_thousandths(duration.count() / 100 * 100) + 's';
  }
  return format_rough_duration(duration);
}

/// Zero would look like the best of results.
std::string if_any_finished(const Figures& figures, const std::string& text) {
  return figures.jobs > 0 ? text : "-";
}

struct Measure {
  std::string label;
  std::string heading;  ///< Where it is a column.
  std::string (*show)(const Figures&);
};

std::vector<Measure> measures(bool has_gpus) {
  const Measure gpu_use{"GPU utilisation", "GPU USE",
                        [](const Figures& of) { return percent(of.gpu_utilisation); }};
  const Measure cpu_use{"CPU utilisation", "CPU USE",
                        [](const Figures& of) { return percent(of.cpu_utilisation); }};
  std::vector<Measure> all{
      {"Jobs", "JOBS", [](const Figures& of) { return std::to_string(of.jobs); }},
      has_gpus ? gpu_use : cpu_use,
      {"Mean wait", "MEAN WAIT",
       [](const Figures& of) { return if_any_finished(of, span(of.mean_wait)); }},
      {"95th-percentile wait", "P95 WAIT",
       [](const Figures& of) { return if_any_finished(of, span(of.p95_wait)); }},
      {"Longest wait", "MAX WAIT",
       [](const Figures& of) { return if_any_finished(of, span(of.max_wait)); }},
      {"Mean bounded slowdown", "SLOWDOWN",
       [](const Figures& of) {
         return if_any_finished(of, fmt::format("{:.2f}", of.mean_bounded_slowdown));
       }},
      {"Preemptions", "PREEMPTED",
       [](const Figures& of) { return std::to_string(of.preemptions); }},
  };
  if (has_gpus) {
    all.push_back({"Lost GPU-hours", "LOST GPU-H",
                   [](const Figures& of) { return fmt::format("{:.2f}", of.lost_gpu_hours); }});
  }
  all.push_back({"Makespan", "MAKESPAN", [](const Figures& of) { return span(of.makespan); }});
  return all;
}

using Columns = std::vector<std::pair<std::string, const sim::Summary*>>;

Table overall_table(const Columns& columns, const std::vector<Measure>& measures) {
  Table table;
  std::vector<Table::Cell> names{""};
  for (const auto& [name, summary] : columns) {
    names.emplace_back(name);
  }
  table.add(std::move(names));
  for (const Measure& measure : measures) {
    std::vector<Table::Cell> row{measure.label};
    for (const auto& [name, summary] : columns) {
      row.emplace_back(measure.show(summary->overall));
    }
    table.add(std::move(row));
  }
  return table;
}

void add_left_out(Table& table, const sim::ReplayReport& report) {
  std::vector<Table::Cell> row{"Left out"};
  if (report.actual) {
    row.emplace_back("0");
  }
  bool has_any = false;
  for (const sim::PolicyReport& run : report.policies) {
    const std::size_t count = run.never_fit.count + run.never_started.count;
    row.emplace_back(std::to_string(count));
    has_any = has_any || count > 0;
  }
  if (has_any) {
    table.add(std::move(row));
  }
}

void add_errors(Table& table, const sim::ReplayReport& report, const std::string& of_what,
                std::optional<sim::Miss> sim::Accuracy::*guesses) {
  std::vector<Table::Cell> absolute{of_what + ": mean error"};
  std::vector<Table::Cell> ratio{of_what + ": median ratio"};
  const auto add = [&](const std::optional<sim::Miss>& miss) {
    absolute.emplace_back(miss ? span(miss->mean_absolute) : "-");
    ratio.emplace_back(miss ? fmt::format("{:.2f}", miss->median_ratio) : "-");
  };
  if (report.actual) {
    add(std::nullopt);
  }
  bool has_any = false;
  for (const sim::PolicyReport& run : report.policies) {
    add(run.accuracy.*guesses);
    has_any = has_any || run.accuracy.*guesses;
  }
  if (has_any) {
    table.add(std::move(absolute));
    table.add(std::move(ratio));
  }
}

std::string render_teams(const Columns& columns, const std::vector<Measure>& measures) {
  Table table;
  std::vector<Table::Cell> headings{"TEAM", "POLICY"};
  for (const Measure& measure : measures) {
    headings.emplace_back(measure.heading);
  }
  table.add(std::move(headings));
  for (const auto& team : columns.front().second->teams) {
    for (const auto& [name, summary] : columns) {
      std::vector<Table::Cell> row{or_dash(team.first), name};
      for (const Measure& measure : measures) {
        row.emplace_back(measure.show(summary->teams.at(team.first)));
      }
      table.add(std::move(row));
    }
  }
  if (columns.size() == 1) {
    table.drop_column("POLICY");
  }
  return table.render();
}

}  // namespace

std::string describe(const sim::LeftOut& jobs, std::string_view verb, std::string_view what) {
  // The advice to look at the server's nodes is of no use for those of a file.
  const auto [cause, advice] = split_off_advice(jobs.first_reason);
  const bool points_to_server = advice.starts_with("see `corq") || advice.starts_with("`corq");
  const std::string& reason = points_to_server ? cause : jobs.first_reason;
  return fmt::format("{} {} that {}, {}job {}: {}", verb, format_count(jobs.count, "job"), what,
                     jobs.count == 1 ? "" : "first ", spec::in_quotes(jobs.first_id), reason);
}

std::string render(const sim::ReplayReport& report) {
  Columns columns;
  if (report.actual) {
    columns.emplace_back("actual", &*report.actual);
  }
  for (const sim::PolicyReport& run : report.policies) {
    columns.emplace_back(word_for(run.policy), &run.summary);
  }
  const std::vector<Measure> shown = measures(report.has_gpus);
  Table overall = overall_table(columns, shown);
  add_left_out(overall, report);
  add_errors(overall, report, "Predictions", &sim::Accuracy::predictions);
  add_errors(overall, report, "Users' limits", &sim::Accuracy::limits);
  std::string text = overall.render();
  const auto& teams = columns.front().second->teams;
  if (teams.size() > teams.count("")) {
    text += '\n' + render_teams(columns, shown);
  }
  return text;
}

std::string render(const sim::PackReport& report) {
  Table table;
  if (report.is_series) {
    table.add({fmt::format("Seeds 1 to {}", report.runs.size()), "mean", "least", "greatest"});
  }
  const auto add = [&](const char* label, std::string (*show)(double), const auto& figure) {
    const std::optional<sim::Spread> spread = sim::spread_of(report.runs, figure);
    if (spread && report.is_series) {
      table.add({label, show(spread->mean), show(spread->least), show(spread->greatest)});
    } else {
      table.add({label, spread ? show(spread->mean) : "-"});
    }
  };
  const auto count = [](std::size_t PackingFigures::*field) {
    return [field](const PackingFigures& of) { return static_cast<double>(of.*field); };
  };
  const auto free = [](Gpus sim::Stranding::*part) {
    return [part](const PackingFigures& of) { return in_units(of.free_gpus.*part); };
  };
  add("GPUs allocated", percent, &PackingFigures::gpu_allocation);
  add("CPUs allocated", percent, &PackingFigures::cpu_allocation);
  add("Memory allocated", percent, &PackingFigures::memory_allocation);
  add("Jobs placed", amount, count(&PackingFigures::placed));
  add("Jobs dropped", amount, count(&PackingFigures::dropped));
  add("GPU load offered", percent, &PackingFigures::load);
  add("Load at the first drop", percent, &PackingFigures::load_at_first_drop);
  add("Free GPUs on shared cards", amount, free(&sim::Stranding::on_shared_cards));
  add("Free GPUs short of CPUs", amount, free(&sim::Stranding::short_of_cpus));
  add("Free GPUs short of memory", amount, free(&sim::Stranding::short_of_memory));
  add("Free GPUs still usable", amount, free(&sim::Stranding::usable));
  return table.render();
}

}  // namespace corq::cli
