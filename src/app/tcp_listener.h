#pragma once

#include <cstdint>
#include <string>

#include "api/site.h"
#include "net/http_server.h"
#include "spec/config.h"

namespace corq::app {

/// The port that the config asks for. Connections wait there until a server takes it over.
struct TcpListener {
  net::Listener listener;
  std::string url;  ///< With the real port.
};

/// `config_path` is for errors.
TcpListener open_port(const spec::Listen& wish, const std::string& config_path,
                      std::uint64_t descriptors);

/// The config's `public_url`, if it has one.
std::optional<net::Url> public_url_in(const spec::Value& document);

api::Site describe_site(const spec::Config& config, const std::optional<TcpListener>& port,
                        std::optional<net::Url> public_url);

}  // namespace corq::app
