#include "spec/roster_view.h"

#include "model/session.h"
#include "spec/roster_json.h"

namespace corq::spec {
namespace {

constexpr auto kQuotaUseFields = [](auto& io, auto& use) {
  io("type", use.type);
  io("quota", use.quota);
  io("used", use.used);
  io("borrowed", use.borrowed);
  io("available", use.available);
  io("unavailable", use.unavailable);
};

constexpr auto kTokenInfoFields = [](auto& io, auto& info) {
  io("id", info.token.id);
  io("user", info.token.user);
  io.or_null("name", info.token.name);
  io("created_at", info.token.created_at);
  io("expires_at", info.token.expires_at);
  io.or_null("secret", info.secret);
};

}  // namespace

CORQ_DEFINE_CODEC(QuotaUse, kQuotaUseFields)

Json Codec<TokenInfo>::encode(const TokenInfo& value) {
  ObjectWriter writer;
  kTokenInfoFields(writer, value);
  return writer("session", is_session(value.token)).take();
}

void Codec<TokenInfo>::decode(const Json& json, TokenInfo& value) {
  const ObjectReader reader(json);
  kTokenInfoFields(reader, value);
}

Json Codec<TeamInfo>::encode(const TeamInfo& value) {
  Json json = spec::encode(value.team);
  json["gpus"] = spec::encode(value.use);
  return json;
}

void Codec<TeamInfo>::decode(const Json& json, TeamInfo& value) {
  spec::decode(json, value.team);
  const ObjectReader reader(json);
  reader("gpus", value.use);
}

Json Codec<UserInfo>::encode(const UserInfo& value) {
  Json json = spec::encode(value.user);
  json["teams"] = spec::encode(value.teams);
  return json;
}

void Codec<UserInfo>::decode(const Json& json, UserInfo& value) {
  spec::decode(json, value.user);
  const ObjectReader reader(json);
  reader("teams", value.teams);
}

}  // namespace corq::spec
