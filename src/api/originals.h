#pragma once

#include <string>

#include "api/call.h"
#include "api/submission_reading.h"

/// What a new job takes from an earlier one. Only its owner's job gets its environment and secrets.
namespace corq::api {

/// Puts the options of the job that `like` names, if any, before those of the submission.
void lay_over_original(const Call& call, Wish& wish);

/// Gives a job, or a stage's pattern, what options cannot carry over. Throws if it would show the
/// value of a secret that it has replaced with another.
void settle_with_original(const Wish& wish, JobSpec& job);

/// The environment of the job with that id.
std::string borrow_environment(const Call& call, const spec::Value& id);

/// As it was stored at submission. Empty for a job that ran in an image of its own.
std::string environment_of(const Call& call, const Job& job);

}  // namespace corq::api
