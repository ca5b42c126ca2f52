#pragma once

#include <optional>
#include <string>
#include <vector>

#include "net/message.h"
#include "net/url.h"

namespace corq::api {

/// The addresses by which browsers may know this server.
class Site {
 public:
  struct Facts {
    std::string host_name;
    std::optional<net::Url> listen;
    std::optional<net::Url> public_url;  ///< That of a proxy in front, or another name.
    std::vector<std::string> certified_names;
  };

  explicit Site(Facts facts);

  /// Refuses a `Host` that is not this server's, which a stranger's DNS may have pointed here.
  void require_own_host(const net::Request& request) const;

  /// Also refuses a request that a page of another origin has caused.
  void require_own_page(const net::Request& request) const;

  /// Whether the browser has sent the request by HTTPS, if only to a proxy.
  bool is_secure(const net::Request& request) const;

  /// Where the sender of the request reaches the configured port; nothing if there is none.
  std::optional<net::Url> url_for(const net::Request& request) const;

 private:
  bool has_tls() const { return facts_.listen && facts_.listen->is_secure; }
  std::optional<net::Url> own_url_in(const net::Request& request) const;
  bool is_own(const std::string& host) const;
  std::string best_name() const;

  Facts facts_;
};

}  // namespace corq::api
