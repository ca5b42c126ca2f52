#pragma once

#include <string_view>

namespace corq::api {

/// One of the dashboard's files, as the build has embedded it.
struct WebAsset {
  std::string_view name;
  std::string_view media_type;
  std::string_view content;
  std::string_view gzipped;
};

/// The page is `index.html`. The names of the others change with their content.
const WebAsset* find_web_asset(std::string_view name);

}  // namespace corq::api
