#pragma once

#include <cstdint>
#include <string>

#include "spec/document.h"

/// The kinds of value that options of several tables take.
namespace corq::spec {

bool says_none(const Value& value);
std::int64_t integer_of(const Value& value, std::int64_t least, std::int64_t most);

/// These two refuse what Linux would.
std::string argument_of(const Value& value);
std::string path_of(const Value& value);

}  // namespace corq::spec
