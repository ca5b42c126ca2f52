#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "api/dashboard.h"
#include "net/http_server.h"
#include "os/home.h"

namespace corq::app {

/// Serves 127.0.0.1 once it is asked to, and notes the port in the home for the next server.
///
/// Open pages keep sending their sessions to a port, whoever has it. So all sessions end when the
/// server leaves its port, or finds it taken.
class LoopbackPort final : public api::PortOnDemand {
 public:
  LoopbackPort(const os::Home& home, control::Controller& controller, net::Service service,
               std::uint64_t descriptors);
  ~LoopbackPort() override;

  /// Opens the last server's port if a browser is still signed in, so that its page finds this one.
  void reopen();

  /// For a server that listens where its config says.
  void abandon();

  std::optional<net::Url> url() const override;
  net::Url open(std::optional<int> wish) override;

 private:
  std::optional<int> noted_port() const;
  bool has_sessions() const;
  void end_sessions(const std::string& why);

  /// Gives back the server of the port before, if there was one.
  std::unique_ptr<net::HttpServer> serve(os::Fd socket);

  std::string note_path_;
  control::Controller& controller_;
  net::Service service_;
  net::Limits limits_;

  mutable std::mutex mutex_;
  std::optional<net::Url> url_;
  std::unique_ptr<net::HttpServer> server_;
};

}  // namespace corq::app
