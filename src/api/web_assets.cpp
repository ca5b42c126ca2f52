#include "api/web_assets.h"

#include <array>

namespace corq::api {
namespace {

constexpr std::array kAssets{
#include "web_assets.inc"
};

}  // namespace

const WebAsset* find_web_asset(std::string_view name) {
  for (const WebAsset& asset : kAssets) {
    if (asset.name == name) {
      return &asset;
    }
  }
  return nullptr;
}

}  // namespace corq::api
