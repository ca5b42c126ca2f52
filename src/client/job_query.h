#pragma once

#include <optional>
#include <string>

#include "client/client.h"

namespace corq::client {

/// The parameters of `GET /jobs`. `order` is "oldest" or "newest".
net::Fields query_for(const Listing& listing, const char* order);

/// What a listing may be searched for and sorted by, as the API takes them.
struct Arrangement {
  std::optional<std::string> search;
  std::optional<std::string> sort;  ///< With it, a limit keeps the first, and not the newest.
};

JobList list_arranged(Session& session, const Listing& listing, const Arrangement& arrangement);
std::string list_arranged_json(Session& session, const Listing& listing,
                               const Arrangement& arrangement);

}  // namespace corq::client
