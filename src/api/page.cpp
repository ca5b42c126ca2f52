#include "api/page.h"

#include <algorithm>

#include "api/web_assets.h"
#include "model/error.h"
#include "os/files.h"
#include "spec/text.h"

namespace corq::api {
namespace {

constexpr std::string_view kViews = "/ui/";
constexpr std::string_view kAssets = "/ui/assets/";
constexpr std::string_view kPage = "index.html";

constexpr const char* kPolicyHeader = "Content-Security-Policy";
constexpr const char* kDataPolicy = "default-src 'none'; frame-ancestors 'none'; sandbox";
constexpr const char* kPagePolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'";

/// `gzip;q=0` refuses it.
bool is_wish_for_gzip(std::string coding) {
  std::erase(coding, ' ');
  constexpr std::string_view kWeighted = "gzip;q=";
  return coding == "gzip" ||
         (coding.starts_with(kWeighted) &&
          coding.find_first_not_of("0.", kWeighted.size()) != std::string::npos);
}

bool accepts_gzip(const net::Request& request) {
  const std::string codings = net::find_field(request.headers, "Accept-Encoding").value_or("");
  return std::ranges::any_of(os::split(spec::lower_case(codings), ','), is_wish_for_gzip);
}

}  // namespace

bool asks_for_page(const net::Request& request) {
  return request.method == "GET" &&
         (request.path == "/" || request.path == "/ui" || request.path.starts_with(kViews));
}

net::Response serve_page(const Site& site, const net::Request& request) {
  site.require_own_host(request);
  const std::string_view path = request.path;
  if (!path.starts_with(kViews)) {
    return {302, {{"Location", std::string(kViews)}}};
  }
  const std::string_view name = path.starts_with(kAssets) ? path.substr(kAssets.size()) : kPage;
  const WebAsset* asset = find_web_asset(name);
  if (asset == nullptr) {
    throw not_found("the dashboard has no such file; load the page again");
  }

  net::Response response;
  response.headers = {
      {"Content-Type", std::string(asset->media_type)},
      {"Cache-Control", name == kPage ? "no-cache" : "max-age=31536000, immutable"},
      {"Vary", "Accept-Encoding"},
      {kPolicyHeader, kPagePolicy},
      {"Cross-Origin-Opener-Policy", "same-origin"},
  };
  if (accepts_gzip(request)) {
    response.headers.emplace_back("Content-Encoding", "gzip");
    response.body = asset->gzipped;
  } else {
    response.body = asset->content;
  }
  return response;
}

void add_browser_rules(net::Response& response) {
  const auto add = [&](const char* name, const char* value) {
    if (!net::find_field(response.headers, name)) {
      response.headers.emplace_back(name, value);
    }
  };
  add(kPolicyHeader, kDataPolicy);
  add("Cache-Control", "no-store");
  add("X-Content-Type-Options", "nosniff");
  add("Cross-Origin-Resource-Policy", "same-origin");
  // With `no-referrer`, some browsers would give the page's own requests the origin `null`.
  add("Referrer-Policy", "same-origin");
}

}  // namespace corq::api
