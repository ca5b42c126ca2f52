#include "api/site.h"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <algorithm>

#include "api/identity.h"
#include "model/error.h"
#include "spec/text.h"

namespace corq::api {
namespace {

constexpr std::string_view kLocalhost = "localhost";

std::string header_of(const net::Request& request, std::string_view name) {
  return spec::lower_case(net::find_field(request.headers, name).value_or(""));
}

bool is_ip_address(const std::string& host) {
  in6_addr address{};
  return inet_pton(AF_INET, host.c_str(), &address) == 1 ||
         inet_pton(AF_INET6, host.c_str(), &address) == 1;
}

std::string_view first_label(std::string_view name) {
  return name.substr(0, name.find('.'));
}

/// A wildcard stands for one label.
bool covers(std::string_view certified, std::string_view host) {
  return certified.starts_with("*.") ? certified.substr(1) == host.substr(first_label(host).size())
                                     : certified == host;
}

}  // namespace

Site::Site(Facts facts) : facts_(std::move(facts)) {
  const auto lower = [](std::string& name) { name = spec::lower_case(name); };
  lower(facts_.host_name);
  std::ranges::for_each(facts_.certified_names, lower);
  if (facts_.listen) {
    lower(facts_.listen->host);
  }
  if (facts_.public_url) {
    lower(facts_.public_url->host);
  }
}

void Site::require_own_host(const net::Request& request) const {
  if (!own_url_in(request)) {
    throw forbidden(fmt::format(
        "this server does not know itself as {}; if that is its address, an admin puts the whole "
        "URL in the config, as in `public_url: https://corq.example.org`",
        spec::in_quotes(header_of(request, "Host"))));
  }
}

void Site::require_own_page(const net::Request& request) const {
  require_own_host(request);
  if (const std::string origin = header_of(request, "Origin"); !origin.empty()) {
    const std::string host = header_of(request, "Host");
    const std::optional<net::Url> url = net::Url::parse(origin);
    const bool is_public = url && facts_.public_url && url->text() == facts_.public_url->text();
    if (!is_public && origin != "https://" + host && (has_tls() || origin != "http://" + host)) {
      throw forbidden(fmt::format(
          "a page from {} may not do this; if that is a proxy for this server, an admin names it "
          "in the config as `public_url`",
          spec::in_quotes(origin)));
    }
  }
  // Another port of this host, such as a job's, is `same-site`. What the user opens is `none`.
  const std::string site = header_of(request, "Sec-Fetch-Site");
  if (!site.empty() && site != "same-origin" && site != "none") {
    throw forbidden("a page from another origin may not do this");
  }
}

bool Site::is_secure(const net::Request& request) const {
  return has_tls() || header_of(request, "Origin").starts_with("https://");
}

std::optional<net::Url> Site::url_for(const net::Request& request) const {
  if (facts_.public_url) {
    return facts_.public_url;
  }
  if (!request.peer) {
    require_own_host(request);
    return own_url_in(request);
  }
  std::optional<net::Url> url = facts_.listen;
  if (url && (url->host == "0.0.0.0" || url->host == "::")) {
    url->host = best_name();
  }
  return url;
}

std::optional<net::Url> Site::own_url_in(const net::Request& request) const {
  const std::optional<net::Url> url =
      net::Url::parse((has_tls() ? "https://" : "http://") + header_of(request, "Host"));
  return url && is_own(url->host) ? url : std::nullopt;
}

bool Site::is_own(const std::string& host) const {
  const auto is_host_of = [&](const std::optional<net::Url>& url) {
    return url && url->host == host;
  };
  return host == kLocalhost || is_ip_address(host) || host == facts_.host_name ||
         host == first_label(facts_.host_name) || is_host_of(facts_.listen) ||
         is_host_of(facts_.public_url) ||
         std::ranges::any_of(facts_.certified_names,
                             [&](const std::string& name) { return covers(name, host); });
}

/// A pod's own name is in no certificate, and `localhost` is what a forwarded port has.
std::string Site::best_name() const {
  const std::vector<std::string>& names = facts_.certified_names;
  auto best = std::ranges::find(names, first_label(facts_.host_name), first_label);
  if (best == names.end()) {
    best = std::ranges::find(names, kLocalhost);
  }
  if (best == names.end()) {
    best = std::ranges::find_if(names, [](const auto& name) { return !name.starts_with('*'); });
  }
  return best == names.end() ? facts_.host_name : *best;
}

}  // namespace corq::api
