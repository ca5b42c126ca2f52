#pragma once

#include <optional>
#include <string>

#include "model/roster.h"
#include "net/message.h"

/// A browser proves its session with two secrets. The cookie is hidden from scripts, but goes to
/// every port of the host, and so to other users' jobs. The key is readable by this origin alone.
namespace corq::api {

struct SessionSecrets {
  std::string cookie;
  std::string key;

  static SessionSecrets random();

  /// What the session's token keeps of them.
  std::string hash() const;
};

bool has_session_key(const net::Request& request);

/// The one whose secrets the request holds, expired or not; null if there is none.
const Token* find_session(const net::Request& request, const Roster& roster);

/// A link cannot send a header, so a GET may have the key in its query. Then this gives the same
/// request with the key in its header.
std::optional<net::Request> with_key_out_of_query(const net::Request& request);

/// The value of `Set-Cookie`. With no life, it removes the cookie.
std::string session_cookie(const net::Request& request, const std::string& secret, Duration life,
                           bool is_secure);

}  // namespace corq::api
