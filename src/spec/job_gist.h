#pragma once

#include <string>
#include <string_view>

#include "model/job_spec.h"

namespace corq::spec {

/// What a table searches and sorts by in a job's spec. Secrets are masked, or else a search could
/// guess them letter by letter.
struct JobGist {
  std::string name;
  std::string command;  ///< Its words, and those of its roles, with spaces between them.
  std::string project;
  int priority = kDefaultPriority;
  Gpus gpus;  ///< Of all replicas.
};

JobGist gist_of(JobSpec spec);

/// The same from the JSON that the store keeps, for most jobs without parsing all of it.
JobGist gist_in(std::string_view stored);

}  // namespace corq::spec
