#include "api/sign_in_links.h"

#include <algorithm>

#include "os/crypto.h"

namespace corq::api {
namespace {

/// Few enough for a link to fit on one line of a terminal.
constexpr std::size_t kCodeBytes = 16;

}  // namespace

std::string SignInLinks::issue(const Identity& asker, Time now) {
  std::string code = os::to_hex(os::random_bytes(kCodeBytes));
  const auto is_askers = [&](const Link& link) { return link.asker.user == asker.user; };
  const std::lock_guard lock(mutex_);
  drop_expired(now);
  if (std::ranges::count_if(links_, is_askers) >= kMostPerUser) {
    links_.erase(std::ranges::find_if(links_, is_askers));
  }
  links_.push_back({os::sha256_hex(code), asker, now + kLife});
  return code;
}

std::optional<Identity> SignInLinks::redeem(const std::string& code, Time now) {
  const std::string hash = os::sha256_hex(code);
  const std::lock_guard lock(mutex_);
  drop_expired(now);
  const auto link = std::ranges::find(links_, hash, &Link::hash);
  if (link == links_.end()) {
    return std::nullopt;
  }
  Identity asker = std::move(link->asker);
  links_.erase(link);
  return asker;
}

void SignInLinks::drop_expired(Time now) {
  std::erase_if(links_, [now](const Link& link) { return link.expires_at <= now; });
}

}  // namespace corq::api
