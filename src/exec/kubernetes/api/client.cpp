#include "exec/kubernetes/api/client.h"

#include <fmt/core.h>

#include <mutex>
#include <vector>

#include "exec/kubernetes/api/connection.h"
#include "spec/kubernetes_config.h"

namespace corq::exec::kubernetes {
namespace {

constexpr std::size_t kMostIdleConnections = 64;

/// Whether a success's body is read at once, or left to the caller.
enum class Reading { whole, later };

}  // namespace

Body::Body(std::unique_ptr<Connection> connection) : connection_(std::move(connection)) {}

Body::~Body() = default;

int Body::fd() const {
  return connection_->http().fd();
}

std::optional<std::string> Body::read_arrived() {
  try {
    return connection_->http().read_arrived();
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

std::optional<std::string> Body::read(Duration longest_silence) {
  const Interruption& interruption = connection_->interruption();
  std::optional<std::string> piece = read_arrived();
  while (piece && piece->empty()) {
    if (os::wait_readable({interruption.fd(), fd()}, longest_silence) != fd()) {
      return std::nullopt;
    }
    piece = read_arrived();
  }
  return piece;
}

bool Body::is_complete() const {
  return connection_->http().is_done();
}

class Client::State {
 public:
  State(std::shared_ptr<Credentials> credentials, Duration timeout,
        std::shared_ptr<Interruption> interruption)
      : credentials_(std::move(credentials)),
        server_(credentials_->access().server()),
        timeout_(timeout),
        interruption_(std::move(interruption)) {}

  const Access& access() const { return credentials_->access(); }
  const std::string& server() const { return server_; }
  Duration timeout() const { return timeout_; }
  Interruption& interruption() const { return *interruption_; }

  std::shared_ptr<State> branch() const {
    return std::make_shared<State>(credentials_, timeout_, interruption_->branch());
  }

  Opened perform(net::Request request, Reading reading) {
    request.path.insert(0, access().path_prefix);
    if (!request.body.empty() && !net::find_field(request.headers, "Content-Type")) {
      request.headers.emplace_back("Content-Type", "application/json");
    }
    try {
      const Credential first = current_credential();
      Opened opened = send(request, first, reading);
      if (opened.answer.status != 401) {
        return opened;
      }
      credentials_->doubt(first);
      const Credential second = current_credential();
      return second == first ? std::move(opened) : send(request, second, reading);
    } catch (const std::runtime_error& failure) {
      return {{.message = failure.what(), .was_sent = false}, nullptr};
    }
  }

  Dialed dial() {
    try {
      const Credential credential = current_credential();
      return {open_channel(access(), credential, timeout_, interruption_), access().path_prefix,
              headers_for(access(), credential)};
    } catch (const std::runtime_error& failure) {
      throw Error(Error::Kind::unavailable, unreachable(failure));
    }
  }

 private:
  Credential current_credential() {
    if (interruption_->is_raised()) {
      throw Interrupted();
    }
    return credentials_->current(*interruption_);
  }

  std::string unreachable(const std::exception& cause) const {
    return fmt::format("cannot reach the API server {}: {}", server_, cause.what());
  }

  Opened send(const net::Request& request, const Credential& credential, Reading reading) {
    std::unique_ptr<Connection> connection = take_idle(credential);
    const bool may_repeat = connection && request.method == "GET";
    bool was_sent = false;
    try {
      if (!connection) {
        connection = std::make_unique<Connection>(access(), credential, timeout_, interruption_);
      }
      was_sent = true;
      return exchange(std::move(connection), request, credential, reading);
    } catch (const std::runtime_error& failure) {
      // What broke this connection has most likely broken the idle ones too.
      drop_idle();
      if (may_repeat && dynamic_cast<const net::Disconnected*>(&failure) != nullptr) {
        return send(request, credential, reading);
      }
      return {{.message = unreachable(failure), .was_sent = was_sent}, nullptr};
    }
  }

  Opened exchange(std::unique_ptr<Connection> connection, const net::Request& request,
                  const Credential& credential, Reading reading) {
    net::HttpClient& http = connection->http();
    http.set_headers(headers_for(access(), credential));
    const net::Response head = http.begin(request);
    if (reading == Reading::later && Answer{.status = head.status}.is_ok()) {
      return {{.status = head.status}, std::make_unique<Body>(std::move(connection))};
    }
    std::string body;
    while (const std::optional<std::string> piece = http.read()) {
      body += *piece;
    }
    keep_idle(std::move(connection));
    return {answer_of(head.status, head.headers, std::move(body)), nullptr};
  }

  std::unique_ptr<Connection> take_idle(const Credential& credential) {
    const std::lock_guard lock(mutex_);
    while (!idle_.empty()) {
      std::unique_ptr<Connection> connection = std::move(idle_.back());
      idle_.pop_back();
      if (connection->can_serve(credential)) {
        return connection;
      }
    }
    return nullptr;
  }

  void keep_idle(std::unique_ptr<Connection> connection) {
    connection->rest();
    const std::lock_guard lock(mutex_);
    if (idle_.size() < kMostIdleConnections) {
      idle_.push_back(std::move(connection));
    }
  }

  void drop_idle() {
    const std::lock_guard lock(mutex_);
    idle_.clear();
  }

  const std::shared_ptr<Credentials> credentials_;
  const std::string server_;
  const Duration timeout_;
  const std::shared_ptr<Interruption> interruption_;

  std::mutex mutex_;
  std::vector<std::unique_ptr<Connection>> idle_;
};

Client::Client(const spec::KubernetesConfig& config)
    : state_(std::make_shared<State>(
          std::make_shared<Credentials>(find_access(config, ClusterHints::of_process()),
                                        config.timeout),
          config.timeout, std::make_shared<Interruption>())) {}

const std::string& Client::name_space() const {
  return state_->access().name_space;
}

const std::string& Client::server() const {
  return state_->server();
}

Duration Client::timeout() const {
  return state_->timeout();
}

std::string Client::path_of(std::string_view resource, std::string_view name) const {
  return fmt::format("/api/v1/namespaces/{}/{}{}{}", net::percent_encode(name_space()), resource,
                     name.empty() ? "" : "/", net::percent_encode(name));
}

Answer Client::call(net::Request request) const {
  return state_->perform(std::move(request), Reading::whole).answer;
}

Answer Client::get(std::string path, net::Fields query) const {
  return call({.method = "GET", .path = std::move(path), .query = std::move(query)});
}

Opened Client::open(std::string path, net::Fields query) const {
  return state_->perform({.method = "GET", .path = std::move(path), .query = std::move(query)},
                         Reading::later);
}

Dialed Client::dial() const {
  return state_->dial();
}

void Client::interrupt() const {
  state_->interruption().raise();
}

bool Client::is_interrupted() const {
  return state_->interruption().is_raised();
}

int Client::interruption_fd() const {
  return state_->interruption().fd();
}

bool Client::pause(Duration duration) const {
  return !os::wait_readable({interruption_fd()}, duration);
}

Client Client::branch() const {
  return Client(state_->branch());
}

}  // namespace corq::exec::kubernetes
