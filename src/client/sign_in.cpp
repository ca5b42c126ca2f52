#include "client/sign_in.h"

#include "client/requests.h"
#include "net/url.h"
#include "spec/json.h"

namespace corq::client {

SignInLink create_sign_in_link(Session& session, std::optional<int> port) {
  const std::string answer = send(session, "POST", "/api/v1/sign-in-links",
                                  spec::dump_json(spec::ObjectWriter()("port", port).take()));
  const spec::Json fields = spec::parse_json(answer);
  SignInLink link{.json = indented(answer)};
  spec::ObjectReader{fields}("url", link.url)("user", link.user);

  const std::optional<net::Url> origin = net::Url::parse(link.url.substr(0, link.url.find("/ui/")));
  if (origin &&
      (origin->host == "127.0.0.1" || origin->host == "localhost" || origin->host == "::1")) {
    link.loopback_port = origin->port;
  }
  return link;
}

}  // namespace corq::client
