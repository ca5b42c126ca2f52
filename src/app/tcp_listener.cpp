#include "app/tcp_listener.h"

#include <fmt/core.h>

#include "model/error.h"
#include "net/certificate.h"
#include "net/tcp.h"
#include "net/url.h"
#include "os/files.h"
#include "os/machine.h"
#include "spec/text.h"

namespace corq::app {
namespace {

net::Listener listen_as(const spec::Listen& wish, std::uint64_t descriptors) {
  const std::string name = net::host_and_port(wish.host, wish.port);
  const net::TcpAddress address = net::resolve(wish.host, wish.port).front();
  if (!wish.tls && !wish.allow_plain_http && !address.is_loopback()) {
    throw std::runtime_error(fmt::format(
        "other machines can reach {}, and without TLS their tokens could be overheard; add `tls: "
        "{{certificate: FILE, key: FILE}}`, or on a network that you trust `allow_plain_http: "
        "true`",
        name));
  }
  net::Listener listener{.limits = net::Limits::for_tcp(descriptors)};
  if (wish.tls) {
    listener.tls = net::TlsContext::for_server(wish.tls->certificate, wish.tls->key);
  }
  listener.socket = net::listen_tcp(address, name);
  return listener;
}

net::Url url_of(const spec::Listen& wish, const net::Listener& listener) {
  return {wish.tls.has_value(), wish.host,
          net::TcpAddress::of_socket(listener.socket.get()).port()};
}

net::Url parse_public_url(std::string_view text) {
  const std::optional<net::Url> url = net::Url::parse(spec::trimmed(text));
  if (!url) {
    throw invalid(spec::in_quotes(text) +
                  " is not a URL without a path, such as https://corq.example.org");
  }
  return *url;
}

}  // namespace

TcpListener open_port(const spec::Listen& wish, const std::string& config_path,
                      std::uint64_t descriptors) {
  try {
    net::Listener listener = listen_as(wish, descriptors);
    const net::Url url = url_of(wish, listener);
    return {std::move(listener), url.text()};
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("{}: {}", config_path, error.what()));
  }
}

std::optional<net::Url> public_url_in(const spec::Value& document) {
  for (const spec::Value& setting : document.as_map()) {
    if (setting.name() == "public_url" && !setting.is_null()) {
      return setting.parse(parse_public_url);
    }
  }
  return std::nullopt;
}

api::Site describe_site(const spec::Config& config, const std::optional<TcpListener>& port,
                        std::optional<net::Url> public_url) {
  api::Site::Facts facts{.host_name = os::host_name(), .public_url = std::move(public_url)};
  if (config.listen && port) {
    facts.listen = url_of(*config.listen, port->listener);
  }
  if (config.listen && config.listen->tls) {
    facts.certified_names =
        net::names_in_certificate(os::try_read_file(config.listen->tls->certificate).value_or(""));
  }
  return api::Site(std::move(facts));
}

}  // namespace corq::app
