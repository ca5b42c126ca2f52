#pragma once

#include <string>
#include <vector>

#include "api/call.h"
#include "spec/submission.h"

namespace corq::api {

/// A submission, laid over the job that it is `like`.
struct Wish {
  spec::Submission submission;
  bool is_experiment = false;

  /// It came to /submissions, from a client that has neither the job's folder nor its environment.
  bool is_written = false;
  std::vector<Input> original_inputs;
  Variables original_secrets;  ///< Only of the caller's own job.
  std::vector<std::string> warnings;
};

/// The body of a request to /jobs or /experiments.
Wish read_prepared_wish(const Call& call);

/// The body of a request to /submissions.
Wish read_written_wish(const Call& call);

}  // namespace corq::api
