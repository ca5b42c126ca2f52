#pragma once

#include <optional>
#include <string>

#include "client/session.h"

namespace corq::client {

struct SignInLink {
  std::string url;
  std::string user;
  std::string json;  ///< The server's whole answer, indented.

  /// Set where only a browser on this machine can open the link.
  std::optional<int> loopback_port;
};

SignInLink create_sign_in_link(Session& session, std::optional<int> port);

}  // namespace corq::client
