#include "app/loopback_port.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <numeric>
#include <random>
#include <system_error>
#include <vector>

#include "model/session.h"
#include "net/tcp.h"
#include "os/files.h"
#include "os/log.h"
#include "os/machine.h"

namespace corq::app {
namespace {

/// `localhost` could also mean ::1, where another user may listen on the same port.
constexpr const char* kHost = "127.0.0.1";
constexpr int kUsualPort = 7788;
constexpr int kAnyPort = 0;

/// Below 1024, so that no user can take the port while root's server is down. Browsers refuse 989.
constexpr int kUsualRootPort = 788;
constexpr int kLastRootPort = 988;

os::Fd listen_at(int port) {
  try {
    return net::listen_tcp(net::resolve(kHost, port).front(), net::host_and_port(kHost, port));
  } catch (const std::system_error& error) {
    throw conflict(error.what());
  }
}

/// In the order in which they are tried.
std::vector<int> ports_to_try() {
  if (geteuid() != 0) {
    return {kUsualPort};
  }
  std::vector<int> ports(kLastRootPort - kUsualRootPort + 1);
  std::iota(ports.begin(), ports.end(), kUsualRootPort);
  // So that a second server is unlikely to take the port of a third that is restarting.
  std::shuffle(ports.begin() + 1, ports.end(), std::random_device());
  return ports;
}

os::Fd listen_anywhere() {
  for (const int port : ports_to_try()) {
    try {
      return listen_at(port);
    } catch (const Error&) {
      // It is taken.
    }
  }
  return listen_at(kAnyPort);
}

}  // namespace

LoopbackPort::LoopbackPort(const os::Home& home, control::Controller& controller,
                           net::Service service, std::uint64_t descriptors)
    : note_path_(home.folder() + "/dashboard.port"),
      controller_(controller),
      service_(std::move(service)),
      limits_(net::Limits::for_tcp(descriptors)) {}

/// The requests that are under way may still ask for the URL.
LoopbackPort::~LoopbackPort() {
  if (server_) {
    server_->stop();
  }
}

void LoopbackPort::reopen() {
  const std::optional<int> port = has_sessions() ? noted_port() : std::nullopt;
  if (!port) {
    return;
  }
  try {
    open(port);
  } catch (const Error& error) {
    end_sessions(error.what());
  }
}

void LoopbackPort::abandon() {
  if (noted_port()) {
    end_sessions("the config now says where to listen");
    unlink(note_path_.c_str());
  }
}

std::optional<net::Url> LoopbackPort::url() const {
  const std::lock_guard lock(mutex_);
  return url_;
}

net::Url LoopbackPort::open(std::optional<int> wish) {
  // It stops after the lock is given up, since its requests may be waiting for that.
  std::unique_ptr<net::HttpServer> retired;
  const std::lock_guard lock(mutex_);
  if (!url_ || wish.value_or(url_->port) != url_->port) {
    retired = serve(wish ? listen_at(*wish) : listen_anywhere());
  }
  return url_.value();
}

std::optional<int> LoopbackPort::noted_port() const {
  const std::string note = os::try_read_file(note_path_).value_or("");
  std::uint16_t port = 0;
  std::from_chars(note.data(), note.data() + note.size(), port);
  return port == 0 ? std::nullopt : std::optional<int>(port);
}

bool LoopbackPort::has_sessions() const {
  const std::shared_ptr<const Roster> roster = controller_.roster();
  return std::ranges::any_of(roster->tokens, [now = os::wall_now()](const auto& entry) {
    return is_session(entry.second) && entry.second.expires_at > now;
  });
}

void LoopbackPort::end_sessions(const std::string& why) {
  if (!has_sessions()) {
    return;
  }
  os::log::warn("all browsers are signed out: " + why);
  try {
    controller_.change_roster([](Roster& roster, Time /*now*/) {
      std::erase_if(roster.tokens, [](const auto& entry) { return is_session(entry.second); });
    });
  } catch (const std::exception& error) {
    os::log::warn(fmt::format("the sessions could not be ended: {}", error.what()));
  }
}

std::unique_ptr<net::HttpServer> LoopbackPort::serve(os::Fd socket) {
  const net::Url url{false, kHost, net::TcpAddress::of_socket(socket.get()).port()};
  if (noted_port() != url.port) {
    end_sessions("the dashboard has moved to " + url.text());
    try {
      os::replace_file(note_path_, fmt::format("{}\n", url.port));
    } catch (const std::runtime_error& error) {
      os::log::warn(fmt::format("the next server will not know the port: {}", error.what()));
    }
  }
  auto server =
      std::make_unique<net::HttpServer>(net::Listener{std::move(socket), limits_}, service_);
  os::log::info("the dashboard and the API are at " + url.text());
  url_ = url;
  return std::exchange(server_, std::move(server));
}

}  // namespace corq::app
