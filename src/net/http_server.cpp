#include "net/http_server.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <netdb.h>
#include <unistd.h>

#include <array>
#include <boost/asio/basic_socket_acceptor.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <mutex>
#include <thread>

#include "net/peer_field.h"
#include "net/relay.h"
#include "net/tcp.h"
#include "net/wire.h"
#include "net/worker_pool.h"
#include "os/log.h"

namespace corq::net {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::awaitable;
using asio::use_awaitable;
using boost::system::error_code;
using Protocol = asio::generic::stream_protocol;
using Clock = std::chrono::steady_clock;
using Parser = http::request_parser<http::string_body>;

/// Also the most submissions that can share one sync.
constexpr std::size_t kMostWorkers = 64;

/// Once it is parsed, a body may take a hundred times its size. So large ones have few workers, of
/// which a client gets one.
constexpr std::size_t kMostHeavyWorkers = 4;
constexpr std::size_t kLargestLightBody = std::size_t{64} << 10U;

constexpr int kTooMany = 429;
constexpr const char* kTooMuchData = "too much data is under way at once; try again shortly";

/// The request has changed nothing, and may be sent again.
Response come_back_later(const Service& service, const std::string& why) {
  Response refusal = service.refuse(kTooMany, why);
  refusal.headers.emplace_back("Retry-After", "1");
  return refusal;
}

std::string head_of(const Response& response, bool keep_alive) {
  const auto reason =
      http::obsolete_reason(http::int_to_status(static_cast<unsigned>(response.status)));
  std::string head = fmt::format("HTTP/1.1 {} {}\r\n", response.status,
                                 std::string_view(reason.data(), reason.size()));
  for (const auto& [name, value] : response.headers) {
    head += fmt::format("{}: {}\r\n", name, value);
  }
  head += response.stream ? "Transfer-Encoding: chunked\r\n"
                          : fmt::format("Content-Length: {}\r\n", response.body.size());
  return head + (keep_alive ? "\r\n" : "Connection: close\r\n\r\n");
}

/// Lets other threads wake connections, but not once their event loop is being torn down.
struct WakeGate {
  std::mutex mutex;
  bool is_open = true;
};

/// What the connections of one listener share.
struct Commons {
  Service service;
  Limits limits;
  std::optional<TlsContext> tls;
  Admission admission{limits};
  WakeGate gate;
  WorkerPool workers{kMostWorkers};
  WorkerPool heavy_workers{kMostHeavyWorkers};
};

/// Who has connected.
struct Visitor {
  std::optional<os::Peer> peer;
  std::optional<std::string> client;  ///< Whose limits it counts against, if any.
  std::string address;                ///< Empty on the socket.
};

std::string numeric_host(const TcpAddress& address) {
  std::array<char, NI_MAXHOST> host{};
  const int error = getnameinfo(reinterpret_cast<const sockaddr*>(&address.storage), address.size,
                                host.data(), host.size(), nullptr, 0, NI_NUMERICHOST);
  return error == 0 ? host.data() : "unknown";
}

Visitor visitor_on_socket(int socket) {
  const os::Peer peer = os::peer_of(socket);
  const bool is_master = peer.uid == 0 || peer.uid == geteuid();
  return {peer, is_master ? std::nullopt : std::optional(std::to_string(peer.uid))};
}

Visitor visitor_over_tcp(int socket) {
  const std::optional<TcpAddress> address = TcpAddress::of_peer(socket);
  return {std::nullopt, address ? address->machine() : "",
          address ? numeric_host(*address) : "unknown"};
}

class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Wire::Socket socket, const Visitor& visitor, Commons& commons)
      : wire_(std::move(socket), commons.tls),
        pause_(wire_.socket().get_executor()),
        deadline_(wire_.socket().get_executor()),
        commons_(commons),
        peer_(visitor.peer),
        client_(visitor.client),
        address_(visitor.address) {
    if (visitor.client) {
      ticket_.emplace(commons.admission, *visitor.client);
    }
  }

  static awaitable<void> serve(std::shared_ptr<Connection> self) {
    try {
      self->allow(self->commons_.limits.head);
      for (bool open = true; open;) {
        open = co_await self->exchange();
        if (open) {
          open = co_await self->hears_more();
        }
      }
    } catch (const std::runtime_error&) {
      // The client has gone, or has run out of time.
    }
    self->wire_.close();
    self->drop_stream();
  }

 private:
  /// Closing its file may block.
  void drop_stream() {
    if (stream_) {
      commons_.workers.post([doomed = std::shared_ptr(std::move(stream_))] {}, client_);
    }
  }

  /// Most clients leave after one answer, which is too common an end to pay an exception for.
  awaitable<bool> hears_more() {
    if (unparsed_.empty()) {
      co_await wire_.receive(unparsed_);
    }
    co_return !unparsed_.empty() || !wire_.has_ended();
  }

  /// One request and its response. False if the connection is to close.
  awaitable<bool> exchange() {
    Parser parser;
    parser.header_limit(kLargestRequestHead);
    parser.body_limit(kLargestRequestBody);
    const std::optional<Response> refusal = co_await read(parser);
    if (refusal) {
      std::string().swap(parser.get().body());
      co_await turn_away(*refusal);
      co_return false;
    }

    allow(std::nullopt);
    Request request = request_from(parser.get());
    Response response = co_await answer(request);
    std::string().swap(request.body);
    if (response.tunnel) {
      co_await upgrade(request, std::move(*response.tunnel));
      co_return false;
    }
    const bool keep_alive = parser.keep_alive() && !response.stream;
    allow(commons_.limits.body);
    response.body.insert(0, head_of(response, keep_alive));
    stream_ = std::move(response.stream);
    co_await wire_.send(std::move(response.body));
    hold(0);
    if (stream_) {
      allow(std::nullopt);
      co_await pour(*stream_);
    }
    if (response.after_sent) {
      response.after_sent();
    }
    allow(commons_.limits.idle);
    is_idle_ = true;
    if (!keep_alive) {
      co_await wire_.finish();
    }
    co_return keep_alive;
  }

  /// The refusal, if the request cannot be taken.
  awaitable<std::optional<Response>> read(Parser& parser) {
    bool has_begun_body = false;
    while (!parser.is_done()) {
      if (const error_code error = parse(parser); error != http::error::need_more) {
        if (error) {
          co_return refusal_for(error);
        }
        continue;
      }
      if (!hold(parser.get().body().size() + unparsed_.size())) {
        co_return come_back_later(commons_.service, kTooMuchData);
      }
      if (parser.is_header_done() && !std::exchange(has_begun_body, true)) {
        allow(commons_.limits.body);
        if (parser.get().count(http::field::expect) > 0) {
          co_await wire_.send("HTTP/1.1 100 Continue\r\n\r\n");
        }
      }
      co_await wire_.receive(unparsed_);
      if (wire_.lacks_tls()) {
        co_return commons_.service.refuse(400, "this port speaks TLS; use https://");
      }
    }
    co_return std::nullopt;
  }

  error_code parse(Parser& parser) {
    error_code error = http::error::need_more;
    if (!unparsed_.empty()) {
      if (std::exchange(is_idle_, false)) {
        allow(commons_.limits.head);
      }
      unparsed_.erase(0, parser.put(asio::buffer(unparsed_), error));
    }
    return error;
  }

  Response refusal_for(error_code error) const {
    if (error == http::error::body_limit) {
      return commons_.service.refuse(
          413, fmt::format("a request holds at most {} bytes", kLargestRequestBody));
    }
    if (error == http::error::header_limit) {
      return commons_.service.refuse(
          431,
          fmt::format("a request's line and headers hold at most {} bytes", kLargestRequestHead));
    }
    return commons_.service.refuse(400, "not a valid HTTP request: " + error.message());
  }

  awaitable<void> turn_away(const Response& refusal) {
    std::string().swap(unparsed_);
    hold(0);
    allow(commons_.limits.head);
    co_await wire_.send(head_of(refusal, false) + refusal.body);
    co_await wire_.finish();
    co_await wire_.discard_input();
  }

  awaitable<Response> answer(const Request& request) {
    if (client_ && !commons_.admission.take_request(*client_, Clock::now())) {
      co_return too_frequent();
    }
    Response response;
    co_await on_worker(workers_for(request), [&] { response = commons_.service.handle(request); });
    // Only a reading can be refused afterwards, since it has changed nothing.
    if (!hold(response.body.size()) && request.method == "GET") {
      co_return no_room_for(response);
    }
    co_return response;
  }

  WorkerPool& workers_for(const Request& request) const {
    const bool is_heavy =
        request.body.size() > kLargestLightBody || commons_.service.is_demanding(request);
    return is_heavy ? commons_.heavy_workers : commons_.workers;
  }

  Response too_frequent() const {
    return come_back_later(commons_.service,
                           fmt::format("a client may send {} requests a second; try again shortly",
                                       commons_.limits.requests.per_second));
  }

  Response no_room_for(const Response& response) const {
    if (response.body.size() > commons_.limits.each.bytes) {
      return commons_.service.refuse(kTooMany, "the answer is too large; ask for less at once");
    }
    return come_back_later(commons_.service, kTooMuchData);
  }

  awaitable<void> upgrade(const Request& request, Tunnel tunnel) {
    if (const auto flaw = why_no_websocket(request.headers)) {
      const Response refusal = commons_.service.refuse(400, *flaw);
      co_await turn_away(refusal);
      co_return;
    }
    // The kernel knows at once when the other end of a Unix socket has gone.
    const RelayTerms terms{commons_.limits.ping, !peer_.has_value()};
    co_await relay(wire_, WebSocketCodec::accept(request.headers), std::move(unparsed_),
                   std::move(tunnel), terms);
  }

  bool hold(std::size_t bytes) { return !ticket_ || ticket_->hold(bytes); }

  /// Closes the connection after that long, unless this is called again.
  void allow(std::optional<std::chrono::milliseconds> time) {
    if (!ticket_) {
      return;
    }
    deadline_.expires_at(time ? Clock::now() + *time : Clock::time_point::max());
    deadline_.async_wait([weak = weak_from_this()](error_code) {
      if (const auto self = weak.lock(); self && self->deadline_.expiry() <= Clock::now()) {
        self->wire_.close();
      }
    });
  }

  Request request_from(Parser::value_type& message) {
    Request request;
    request.method = std::string(message.method_string());
    parse_target(std::string(message.target()), request);
    if (!address_.empty()) {
      request.headers.emplace_back(kPeerAddressField, address_);
    }
    for (const auto& field : message) {
      request.headers.emplace_back(field.name_string(), field.value());
    }
    request.body = std::move(message.body());
    request.peer = peer_;
    request.wake = [executor = pause_.get_executor(), weak = weak_from_this(),
                    &gate = commons_.gate] {
      const std::lock_guard lock(gate.mutex);
      if (gate.is_open) {
        asio::post(executor, [weak] {
          if (const auto self = weak.lock()) {
            self->wake();
          }
        });
      }
    };
    return request;
  }

  awaitable<void> pour(Stream& stream) {
    // A client sends nothing more on a stream, so anything to read means that it has gone.
    wire_.socket().async_wait(Wire::Socket::wait_read, [self = shared_from_this()](error_code) {
      self->client_gone_ = true;
      self->wake();
    });
    while (!client_gone_) {
      woken_ = false;
      Stream::Piece piece;
      co_await on_worker(commons_.workers, [&] { piece = stream.next(); });
      const bool is_empty = piece.data.empty();
      if (!hold(piece.data.size())) {
        // The client takes the stream up again where it broke off.
        co_return;
      }
      if (!is_empty) {
        piece.data = fmt::format("{:x}\r\n{}\r\n", piece.data.size(), piece.data);
        co_await wire_.send(std::move(piece.data));
        hold(0);
      }
      if (piece.last) {
        co_await wire_.send("0\r\n\r\n");
        co_return;
      }
      if (is_empty && !woken_) {
        pause_.expires_after(piece.look_again.value_or(std::chrono::hours(24)));
        error_code woken_early;
        co_await pause_.async_wait(asio::redirect_error(use_awaitable, woken_early));
      }
    }
  }

  void wake() {
    woken_ = true;
    pause_.cancel();
  }

  /// Keeps work that blocks off the thread that serves all connections.
  awaitable<void> on_worker(WorkerPool& workers, std::function<void()> work) {
    const auto start = [this, &workers, &work](auto resume) {
      auto shared = std::make_shared<decltype(resume)>(std::move(resume));
      workers.post(
          [&work, shared, executor = pause_.get_executor()] {
            error_code error;
            try {
              work();
            } catch (const std::exception& failure) {
              os::log::warn(fmt::format("a response broke off: {}", failure.what()));
              error = asio::error::connection_aborted;
            }
            asio::post(executor, [shared, error] { std::move (*shared)(error); });
          },
          client_);
    };
    co_await asio::async_initiate<decltype(use_awaitable), void(error_code)>(start, use_awaitable);
  }

  Wire wire_;
  asio::steady_timer pause_;
  asio::steady_timer deadline_;
  Commons& commons_;
  std::optional<os::Peer> peer_;
  std::optional<std::string> client_;
  std::string address_;
  std::optional<Admission::Ticket> ticket_;
  std::unique_ptr<Stream> stream_;
  std::string unparsed_;
  bool is_idle_ = false;
  bool woken_ = false;
  bool client_gone_ = false;
};

Protocol protocol_of(const os::Fd& socket) {
  int family = 0;
  socklen_t size = sizeof family;
  os::checked(getsockopt(socket.get(), SOL_SOCKET, SO_DOMAIN, &family, &size), "getsockopt");
  return {family, 0};
}

}  // namespace

class HttpServer::Engine {
 public:
  Engine(Listener listener, Service service)
      : commons_{std::move(service), listener.limits, std::move(listener.tls)},
        protocol_(protocol_of(listener.socket)),
        acceptor_(io_, protocol_,
                  os::checked(fcntl(listener.socket.get(), F_DUPFD_CLOEXEC, 0), "dup")) {
    asio::co_spawn(io_, accept(), asio::detached);
    thread_ = std::thread([this] { io_.run(); });
  }

  void stop() {
    if (thread_.joinable()) {
      commons_.heavy_workers.drain();
      commons_.workers.drain();
      // This comes after the answers that the workers have just handed back.
      asio::post(io_, [this] { io_.stop(); });
      thread_.join();
    }
    const std::lock_guard lock(commons_.gate.mutex);
    commons_.gate.is_open = false;
  }

 private:
  awaitable<void> accept() {
    asio::steady_timer pause(io_);
    while (true) {
      error_code error;
      Protocol::socket socket =
          co_await acceptor_.async_accept(asio::redirect_error(use_awaitable, error));
      if (error) {
        os::log::warn("cannot accept a connection: " + error.message());
        pause.expires_after(std::chrono::milliseconds(200));
        co_await pause.async_wait(use_awaitable);
        continue;
      }
      try {
        admit(std::move(socket));
      } catch (const std::exception& failure) {
        os::log::warn(fmt::format("cannot serve a connection: {}", failure.what()));
      }
    }
  }

  void admit(Wire::Socket socket) {
    const int fd = socket.native_handle();
    const Visitor visitor =
        protocol_.family() == AF_UNIX ? visitor_on_socket(fd) : visitor_over_tcp(fd);
    if (!visitor.client || commons_.admission.has_room_for(*visitor.client)) {
      asio::co_spawn(
          io_,
          Connection::serve(std::make_shared<Connection>(std::move(socket), visitor, commons_)),
          asio::detached);
    } else if (!commons_.tls) {
      // A handshake, or waiting for the client, would spend what the limit is there to save.
      const Response refusal = come_back_later(
          commons_.service, "too many connections to the server are open; end some, and try again");
      const std::string text = head_of(refusal, false) + refusal.body;
      ::send(fd, text.data(), text.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    }
  }

  /// Before the loop, whose end is also that of the connections.
  Commons commons_;
  Protocol protocol_;
  asio::io_context io_{1};
  asio::basic_socket_acceptor<Protocol> acceptor_;
  std::thread thread_;
};

HttpServer::HttpServer(Listener listener, Service service)
    : engine_(std::make_unique<Engine>(std::move(listener), std::move(service))) {}

HttpServer::~HttpServer() {
  stop();
}

void HttpServer::stop() {
  engine_->stop();
}

}  // namespace corq::net
