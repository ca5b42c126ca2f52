#include <gmock/gmock.h>

#include "api/sign_in_links.h"
#include "api/site.h"

namespace corq::api {
namespace {

using namespace std::chrono_literals;

constexpr Time kNow{1h};

TEST(SignInLinks, HoldForTenMinutes) {
  SignInLinks links;
  const std::string prompt = links.issue({.user = "ada"}, kNow);
  const std::string late = links.issue({.user = "ada"}, kNow);

  EXPECT_EQ(links.redeem(prompt, kNow + 10min - 1ms).value_or(Identity()).user, "ada");
  EXPECT_FALSE(links.redeem(late, kNow + 10min));
}

TEST(SignInLinks, OneUsersManyPushOutOnlyTheirOwnOldest) {
  SignInLinks links;
  const std::string others = links.issue({.user = "bo"}, kNow);
  std::vector<std::string> codes;
  while (std::ssize(codes) <= SignInLinks::kMostPerUser) {
    codes.push_back(links.issue({.user = "ada"}, kNow));
  }

  EXPECT_FALSE(links.redeem(codes[0], kNow));
  EXPECT_TRUE(links.redeem(codes[1], kNow));
  EXPECT_TRUE(links.redeem(others, kNow));
}

std::string link_on_socket(const std::string& listen, std::vector<std::string> certified = {}) {
  const Site site({.host_name = "Lab1",
                   .listen = net::Url::parse(listen),
                   .certified_names = std::move(certified)});
  return site.url_for({.peer = os::Peer()}).value_or(net::Url()).text();
}

TEST(Site, NamesAPortOnAllAddressesSoThatItsCertificateFits) {
  EXPECT_EQ(link_on_socket("http://10.0.0.7:1"), "http://10.0.0.7:1");
  EXPECT_EQ(link_on_socket("http://0.0.0.0:1"), "http://lab1:1");
  EXPECT_EQ(link_on_socket("https://[::]:1", {"localhost", "lab1.test"}), "https://lab1.test:1");
  EXPECT_EQ(link_on_socket("https://0.0.0.0:1", {"corq.svc", "localhost"}), "https://localhost:1");
  EXPECT_EQ(link_on_socket("https://0.0.0.0:1", {"*.test", "gpus.test"}), "https://gpus.test:1");
}

TEST(Site, KnowsOnlyItsOwnNames) {
  const Site site({.host_name = "lab1.example.org", .certified_names = {"*.corq.test"}});

  for (const char* host :
       {"LAB1", "lab1.example.org:80", "localhost:1", "10.0.0.7", "[::1]:1", "a.corq.test"}) {
    EXPECT_NO_THROW(site.require_own_host({.headers = {{"Host", host}}})) << host;
  }
  for (const char* host : {"", "lab1.evil.test", "localhost.evil.test", "127.0.0.1.evil.test",
                           "corq.test", "a.b.corq.test", "evil.test@localhost", "localhost:x"}) {
    EXPECT_THROW(site.require_own_host({.headers = {{"Host", host}}}), Error) << host;
  }
}

}  // namespace
}  // namespace corq::api
