#include <fmt/core.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/terminal.h"
#include "client/sign_in.h"
#include "os/machine.h"
#include "spec/quantities.h"
#include "spec/text.h"

namespace corq::cli {
namespace {

constexpr int kLargestPort = 65535;

constexpr int kFirstUsersPort = 1024;
constexpr int kAboveRootsPorts = 7000;

void explain_forwarding(const std::string& url, int port) {
  // The user may not be root on their own machine.
  const int local = port < kFirstUsersPort ? kAboveRootsPorts + port : port;
  tell(fmt::format("on your own machine, first run: ssh -N -L {}:127.0.0.1:{} {}@{}", local, port,
                   os::user_name(getuid()), os::host_name()));
  if (local != port) {
    tell(fmt::format("and there open {}://127.0.0.1:{}{}", url.substr(0, url.find(':')), local,
                     url.substr(url.find("/ui/"))));
  }
}

void explain(const client::SignInLink& link) {
  tell(fmt::format("the link signs one browser in as {}, once and within 10 minutes",
                   spec::printable(link.user)));
  if (link.loopback_port && os::environment_variable("SSH_CONNECTION")) {
    explain_forwarding(spec::printable(link.url), *link.loopback_port);
  }
}

int dashboard(Arguments& arguments, const Host& /*host*/) {
  bool json = false;
  std::optional<int> port;
  arguments.option("--port", "N",
                   "The loopback port to serve (default: 7788, or root's 788, if free)",
                   [&](const std::string& text) {
                     port = static_cast<int>(spec::parse_integer(text, 1, kLargestPort));
                   });
  arguments.flag("--json", json, "Print JSON");
  arguments.parse(0, 0);

  client::Session session(client::StartServer::if_needed, tell);
  const client::SignInLink link = client::create_sign_in_link(session, port);
  print((json ? link.json : spec::printable(link.url)) + '\n');
  if (!json) {
    explain(link);
  }
  return 0;
}

}  // namespace

const Command kDashboard{
    {
        .name = "dashboard",
        .summary = "Print a link that signs a browser in to the dashboard",
        .details =
            "Whoever opens the link first acts as you, for 14 days or until they sign out.\n"
            "`corq token ls` shows such sessions, and `corq token revoke` ends one. Without\n"
            "`listen:` in its config, the server opens a port that only this machine can reach.",
        .examples = "  corq dashboard\n"
                    "  corq dashboard --port 8800",
    },
    dashboard,
};

}  // namespace corq::cli
