#pragma once

#include <functional>

#include "store/reader.h"

namespace corq::store {

/// `Reader::read`, for a look whose cost grows with the number of jobs. These take turns at a part
/// of the reader's connections, so that quick reads never wait behind them. They must not nest.
void read_in_turn(Reader& reader, const std::function<void(Database&)>& look);

}  // namespace corq::store
