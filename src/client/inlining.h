#pragma once

#include <string>
#include <vector>

#include "client/session.h"
#include "spec/document.h"

/// The server reads none of a user's files or variables, so what options name is sent in their
/// place. These are the functions of spec/inlining.h, for this machine and this process.
namespace corq::client {

std::vector<spec::Value> read_job_file(const std::string& path);
std::vector<spec::Value> inlined(std::vector<spec::Value> options, const Notice& notice);
spec::Value with_secret_values(spec::Value secrets);

}  // namespace corq::client
