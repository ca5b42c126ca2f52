#include "api/sessions.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "model/session.h"
#include "net/url.h"
#include "os/crypto.h"
#include "os/files.h"
#include "spec/text.h"

namespace corq::api {
namespace {

constexpr std::size_t kSecretBytes = 32;
constexpr const char* kKeyHeader = "Corq-Session-Key";
constexpr std::string_view kKeyParameter = "session_key";

/// All ports of a host share their cookies, so the name has the port that the browser sees.
std::string cookie_name(const net::Request& request) {
  const std::optional<net::Url> url =
      net::Url::parse("http://" + net::find_field(request.headers, "Host").value_or(""));
  return fmt::format("corq_session_{}", url ? url->port : 0);
}

}  // namespace

SessionSecrets SessionSecrets::random() {
  return {os::to_hex(os::random_bytes(kSecretBytes)), os::to_hex(os::random_bytes(kSecretBytes))};
}

std::string SessionSecrets::hash() const {
  return std::string(kSessionHashPrefix) + os::sha256_hex(cookie + ';' + key);
}

bool has_session_key(const net::Request& request) {
  return net::find_field(request.headers, kKeyHeader).has_value();
}

const Token* find_session(const net::Request& request, const Roster& roster) {
  const std::string key = net::find_field(request.headers, kKeyHeader).value_or("");
  const std::string cookies = net::find_field(request.headers, "Cookie").value_or("");
  const std::string prefix = cookie_name(request) + '=';

  // A page on another port can add cookies of the same name, so each is tried.
  std::set<std::string> hashes;
  for (const std::string& piece : os::split(cookies, ';')) {
    const std::string_view cookie = spec::trimmed(piece);
    if (cookie.starts_with(prefix) && key.size() == 2 * kSecretBytes) {
      hashes.insert(SessionSecrets{std::string(cookie.substr(prefix.size())), key}.hash());
    }
  }
  for (const auto& [id, token] : roster.tokens) {
    if (hashes.contains(token.hash)) {
      return &token;
    }
  }
  return nullptr;
}

std::optional<net::Request> with_key_out_of_query(const net::Request& request) {
  const auto is_key = [](const auto& parameter) { return parameter.first == kKeyParameter; };
  const auto key = std::ranges::find_if(request.query, is_key);
  if (request.method != "GET" || key == request.query.end()) {
    return std::nullopt;
  }
  net::Request moved = request;
  moved.headers.emplace_back(kKeyHeader, key->second);
  std::erase_if(moved.query, is_key);
  return moved;
}

std::string session_cookie(const net::Request& request, const std::string& secret, Duration life,
                           bool is_secure) {
  return fmt::format(
      "{}={}; Path=/api/v1; Max-Age={}; HttpOnly; SameSite=Strict{}", cookie_name(request), secret,
      std::chrono::ceil<std::chrono::seconds>(life).count(), is_secure ? "; Secure" : "");
}

}  // namespace corq::api
