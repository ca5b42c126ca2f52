#pragma once

#include <optional>

#include "api/sign_in_links.h"
#include "api/site.h"
#include "net/url.h"

namespace corq::api {

/// The port that a server without `listen:` opens once somebody asks for a link.
class PortOnDemand {
 public:
  PortOnDemand() = default;
  PortOnDemand(const PortOnDemand&) = delete;
  PortOnDemand& operator=(const PortOnDemand&) = delete;
  virtual ~PortOnDemand() = default;

  /// Nothing while it is closed.
  virtual std::optional<net::Url> url() const = 0;

  /// Opens it if need be. A `wish` moves it, so a request that came through it must have none.
  virtual net::Url open(std::optional<int> wish) = 0;
};

/// What the server keeps for browsers.
struct Dashboard {
  Site site;
  SignInLinks links;
  PortOnDemand* port = nullptr;  ///< Set before the first request.
};

}  // namespace corq::api
