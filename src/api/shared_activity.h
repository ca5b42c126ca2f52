#pragma once

#include <memory>

#include "api/top.h"

namespace corq::api {

struct SharedActivity {
  std::shared_ptr<const Activity> activity;
  bool is_outdated = false;  ///< A change was announced since, so no event will tell of it again.
};

/// A large cluster's activity is gathered at most once a second, however many ask. A small one's
/// is always new.
SharedActivity share_activity(const Backend& backend);

}  // namespace corq::api
