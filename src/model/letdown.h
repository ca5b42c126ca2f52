#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/job.h"

/// Why a job was cancelled for what it waited for. Of that only the message is stored, so it is
/// both written and read back here.
namespace corq {

enum class Letdown { did_not_succeed, did_not_fail, pruned };

/// "cancelled, since job 7 did not succeed".
std::string describe_letdown(std::string_view parent, Letdown letdown);

/// Nothing for a job that was not cancelled in that way.
std::optional<Letdown> letdown_of(const Job& job);

}  // namespace corq
