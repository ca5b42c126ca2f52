#pragma once

#include "model/experiment.h"
#include "model/pool.h"
#include "spec/work_json.h"

namespace corq::spec {

/// As it is stored. The API shows it with its outlook and its best trial.
CORQ_DECLARE_CODEC(Experiment);
CORQ_DECLARE_CODEC(PoolStatus);

/// As it is stored. These take a stage at a time, since the tree of all would double the memory.
std::string write_blueprint(const Blueprint& blueprint);
Blueprint read_blueprint(Json json);

Json show_experiment(const Experiment& experiment);
Experiment read_experiment(const Json& json);

/// A number where the text is one and would read the same again; otherwise the text.
Json show_value(const std::string& text);
std::string read_value(const Json& json);

}  // namespace corq::spec
