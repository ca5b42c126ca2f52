#pragma once

#include <string>
#include <vector>

namespace corq::net {

/// The DNS names of the first certificate in that PEM text, such as `*.example.org`.
std::vector<std::string> names_in_certificate(const std::string& pem);

}  // namespace corq::net
