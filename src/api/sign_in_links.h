#pragma once

#include <chrono>
#include <cstddef>
#include <deque>
#include <mutex>
#include <optional>
#include <string>

#include "api/identity.h"

namespace corq::api {

/// The one-time codes that wait to be opened in a browser. Any thread may call it.
class SignInLinks {
 public:
  static constexpr Duration kLife = std::chrono::minutes(10);

  /// One more takes the place of that user's oldest.
  static constexpr std::ptrdiff_t kMostPerUser = 16;

  /// Returns the code.
  std::string issue(const Identity& asker, Time now);

  /// Who asked for the code, unless it is unknown, used or too old.
  std::optional<Identity> redeem(const std::string& code, Time now);

 private:
  struct Link {
    std::string hash;
    Identity asker;
    Time expires_at;
  };

  void drop_expired(Time now);

  std::mutex mutex_;
  std::deque<Link> links_;  ///< Oldest first.
};

}  // namespace corq::api
