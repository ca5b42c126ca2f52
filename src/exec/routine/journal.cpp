#include "exec/routine/journal.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "exec/local/workload.h"
#include "exec/routine/curve_file.h"
#include "exec/routine/runner.h"
#include "model/blueprint.h"
#include "model/error.h"
#include "model/format.h"
#include "spec/notes.h"
#include "spec/quantities.h"
#include "spec/text.h"

namespace corq::exec {
namespace {

constexpr std::int64_t kLargestExitCode = 255;

/// Reads a note from the left. It throws an Error where the note is not as expected.
class NoteReader {
 public:
  explicit NoteReader(std::string_view note) : rest_(note) {}

  std::string_view word() {
    const std::string_view word = rest_.substr(0, rest_.find(' '));
    rest_.remove_prefix(std::min(word.size() + 1, rest_.size()));
    return word;
  }

  std::int64_t number(std::int64_t most = INT64_MAX) {
    return spec::parse_integer(word(), 0, most);
  }

  template <typename Item>
  const Item& one_of(const std::vector<Item>& items) {
    return items.at(static_cast<std::size_t>(number(std::ssize(items) - 1)));
  }

  std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
};

void take_value(NoteReader& note, const Agenda& agenda, Findings& findings, CurveWriter* curves) {
  const std::string_view word = note.word();
  const auto step = word == "-" ? std::nullopt : std::optional(spec::parse_report_step(word));
  spec::NamedValue named = spec::parse_named_value(note.rest());
  note_reading(findings, agenda.objective, named.name, std::move(named.value), step);
  if (const auto kept = findings.results.find(named.name);
      curves != nullptr && kept != findings.results.end()) {
    curves->add(kept->first, kept->second);
  }
}

/// A node may drop a part of a pod's output, so the steps before this one may never be heard of.
void begin_step(NoteReader& note, Time at, const Agenda& agenda, Findings& findings) {
  const Step& step = note.one_of(agenda.steps);
  const auto index = static_cast<std::size_t>(&step - agenda.steps.data());
  while (findings.steps.size() <= index) {
    if (!findings.steps.empty() && !findings.steps.back().finished_at) {
      findings.steps.back().finished_at = at;
      findings.steps.back().exit_code = 0;
    }
    findings.steps.push_back({.name = agenda.steps[findings.steps.size()].name, .started_at = at});
  }
}

void end_step(NoteReader& note, Time at, Findings& findings) {
  const std::int64_t index = note.number();
  const auto code = static_cast<int>(note.number(kLargestExitCode));
  if (index + 1 == std::ssize(findings.steps)) {
    findings.steps.back().finished_at = at;
    findings.steps.back().exit_code = code;
  }
}

void take_stored(NoteReader& note, const Agenda& agenda, Findings& findings) {
  const Output& output = note.one_of(agenda.outputs);
  StoredOutput stored{.name = output.name, .place = agenda.store};
  stored.files = note.number();
  stored.size = {note.number()};
  stored.place.path += '/' + output.name;
  if (!output.is_multiple && !note.rest().empty()) {
    stored.place.path.append("/").append(note.rest());
  }
  std::erase_if(findings.outputs,
                [&](const StoredOutput& other) { return other.name == output.name; });
  findings.outputs.push_back(std::move(stored));
}

std::string describe_input_fault(NoteReader& note, const Agenda& agenda) {
  const Input& input = note.one_of(agenda.inputs);
  const std::string path = spec::printable(input.place.path);
  const std::string_view fault = note.word();
  if (fault == "several") {
    return fmt::format("input {} is one file, but {} holds {}", input.name, path, note.number());
  }
  if (fault != "missing") {
    return fmt::format("input {} cannot be copied from {}; the log says why", input.name, path);
  }
  return input.stage.empty()
             ? fmt::format("input {} is missing: the job finds nothing at {}", input.name, path)
             : fmt::format("input {} is missing: {} has stored no {} at {}", input.name,
                           input.stage, input.output, path);
}

std::string describe_output_fault(NoteReader& note, const Agenda& agenda) {
  const Output& output = note.one_of(agenda.outputs);
  const std::string glob = spec::in_quotes(output.glob);
  const std::string_view fault = note.word();
  if (fault == "several") {
    return fmt::format("output {} is one file, but {} in OUTPUT_DIR match {}", output.name,
                       note.number(), glob);
  }
  if (fault == "missing") {
    return fmt::format("output {} is missing: nothing in OUTPUT_DIR matches {}", output.name, glob);
  }
  return fmt::format("output {} cannot be stored in {}; the log says why", output.name,
                     spec::printable(name_of(agenda.store)));
}

void take_fault(NoteReader& note, const Agenda& agenda, Journal& journal) {
  const std::string_view part = note.word();
  if (part == "input") {
    journal.detail = describe_input_fault(note, agenda);
  } else if (part == "output") {
    journal.detail = describe_output_fault(note, agenda);
  } else if (part == "store") {
    journal.detail = fmt::format("the job cannot make {}, where its outputs are to be stored",
                                 spec::printable(name_of(agenda.store)));
  } else {
    journal.detail = "OUTPUT_DIR cannot be made; the log says why";
  }
  journal.fault = part == "input" ? Reason::input : Reason::output;
}

}  // namespace

Agenda agenda_of(const Launch& launch) {
  const JobSpec& spec = launch.spec;
  Agenda agenda{.has_runner = has_routine(spec),
                .steps = steps_of(spec),
                .inputs = spec.routine->inputs,
                .outputs = spec.routine->outputs,
                .store = store_of(spec, launch.key.job),
                .objective = spec.trial->objective};
  for (Step& step : agenda.steps) {
    step.command.clear();
  }
  for (std::size_t i = 0; i < launch.file_paths.inputs.size(); ++i) {
    agenda.inputs.at(i).place = {.path = launch.file_paths.inputs[i]};
  }
  return agenda;
}

void Journal::take(std::string_view note, Time at, const Agenda& agenda, CurveWriter* curves) {
  NoteReader reader(note);
  const std::string_view kind = reader.word();
  try {
    if (kind == "value") {
      take_value(reader, agenda, findings, curves);
    } else if (kind == "begin") {
      begin_step(reader, at, agenda, findings);
    } else if (kind == "end") {
      end_step(reader, at, findings);
    } else if (kind == "late") {
      detail = describe_overrun(reader.one_of(agenda.steps));
      fault = Reason::timeout;
    } else if (kind == "stored") {
      take_stored(reader, agenda, findings);
    } else if (kind == "fault") {
      take_fault(reader, agenda, *this);
    }
  } catch (const Error&) {
    // It has changed nothing.
  }
}

Ending Journal::close(Ending ending, const Agenda& agenda) {
  if (running_step(agenda) != nullptr) {
    StepResult& step = findings.steps.back();
    step.finished_at = std::max(ending.at, step.started_at);
    step.exit_code = ending.exit_code;
  }
  const bool has_failed =
      !ending.succeeded() && (ending.cause == Reason::exit || ending.cause == Reason::signal);
  const int signal = ending.exit_code.value_or(0) - kSignalExitBase;
  if (has_failed && fault) {
    ending.cause = *fault;
    ending.detail = detail;
  } else if (has_failed && agenda.has_runner && signal > 0 && signal < NSIG) {
    // The runner, like any shell, tells of a signal in no other way.
    ending.cause = Reason::signal;
    ending.signal = signal;
  }
  return ending;
}

const Step* Journal::running_step(const Agenda& agenda) const {
  const std::vector<StepResult>& steps = findings.steps;
  return steps.empty() || steps.back().finished_at ? nullptr : &agenda.steps.at(steps.size() - 1);
}

std::string describe_overrun(const Step& step) {
  return fmt::format("step {} reached its time limit of {}", step.name,
                     format_duration(step.time_limit.value_or(Duration::zero())));
}

}  // namespace corq::exec
