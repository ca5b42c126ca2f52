#include "net/websocket_codec.h"

#include <fmt/format.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/websocket/stream.hpp>
#include <mutex>

#include "net/terminal_lanes.h"

namespace corq::net {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace websocket = beast::websocket;
using boost::system::error_code;

constexpr std::size_t kLargestFromServer = std::size_t{4} << 20U;

/// Beast can leave off in the middle of a frame only in its asynchronous form, which needs an
/// event loop. All codecs take turns at one, since each loop costs three descriptors.
class Turn {
 public:
  Turn() : lock_(shared().mutex) {}
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;

  /// Runs what was begun until it is done or lacks input.
  ~Turn() {
    shared().loop.restart();
    shared().loop.poll();
  }

  static asio::io_context::executor_type executor() { return shared().loop.get_executor(); }

 private:
  struct Shared {
    std::mutex mutex;
    asio::io_context loop;
  };

  /// Never destroyed, since other threads may use it while the program exits.
  static Shared& shared() {
    static auto* const instance = new Shared;
    return *instance;
  }

  std::lock_guard<std::mutex> lock_;
};

/// What Beast takes for its socket: two strings.
class Tape {
 public:
  using executor_type = asio::io_context::executor_type;

  static executor_type get_executor() { return Turn::executor(); }

  std::string take_outgoing() { return std::exchange(outgoing_, ""); }
  void refill_by(WebSocketCodec::Exchange exchange) { exchange_ = std::move(exchange); }

  void feed(std::string_view wire) {
    incoming_ += wire;
    resume_reader();
  }

  void end() {
    has_ended_ = true;
    resume_reader();
  }

  /// Only a client's handshake reads this way.
  template <typename Buffers>
  std::size_t read_some(const Buffers& into, error_code& error) {
    if (unread().empty() && exchange_) {
      incoming_ += exchange_(take_outgoing());
    }
    error = unread().empty() ? error_code(asio::error::eof) : error_code();
    return take(into);
  }

  template <typename Buffers>
  std::size_t read_some(const Buffers& into) {
    error_code ignored;
    return read_some(into, ignored);
  }

  template <typename Buffers>
  std::size_t write_some(const Buffers& from) {
    const std::size_t start = outgoing_.size();
    outgoing_.resize(start + asio::buffer_size(from));
    return asio::buffer_copy(asio::buffer(outgoing_) + start, from);
  }

  template <typename Buffers>
  std::size_t write_some(const Buffers& from, error_code& error) {
    error = {};
    return write_some(from);
  }

  template <typename Buffers, typename Handler>
  void async_read_some(const Buffers& into, Handler&& handler) {
    auto done = std::make_shared<std::decay_t<Handler>>(std::forward<Handler>(handler));
    reader_ = [this, into, done] {
      error_code error;
      const std::size_t size = read_some(into, error);
      (*done)(error, size);
    };
    resume_reader();
  }

  template <typename Buffers, typename Handler>
  void async_write_some(const Buffers& from, Handler&& handler) {
    auto done = std::make_shared<std::decay_t<Handler>>(std::forward<Handler>(handler));
    later([done, size = write_some(from)] { (*done)(error_code(), size); });
  }

  /// Beast calls this at the end of a connection. Closing the socket is the owner's part.
  template <typename Handler>
  friend void async_teardown(beast::role_type /*role*/, Tape& /*tape*/, Handler&& handler) {
    auto done = std::make_shared<std::decay_t<Handler>>(std::forward<Handler>(handler));
    later([done] { (*done)(error_code()); });
  }

  friend void beast_close_socket(Tape& tape) { tape.end(); }

 private:
  static void later(std::function<void()> work) { asio::post(get_executor(), std::move(work)); }

  std::string_view unread() const { return std::string_view(incoming_).substr(taken_); }

  template <typename Buffers>
  std::size_t take(const Buffers& into) {
    const std::size_t size = asio::buffer_copy(into, asio::buffer(unread()));
    taken_ += size;
    if (unread().empty()) {
      incoming_.clear();
      taken_ = 0;
    }
    return size;
  }

  void resume_reader() {
    if (reader_ && (has_ended_ || !unread().empty())) {
      later(std::exchange(reader_, nullptr));
    }
  }

  std::string incoming_;
  std::size_t taken_ = 0;
  std::string outgoing_;
  std::function<void()> reader_;
  WebSocketCodec::Exchange exchange_;
  bool has_ended_ = false;
};

}  // namespace

class WebSocketCodec::Machine {
 public:
  Machine() {
    stream_.binary(true);
    stream_.auto_fragment(false);
  }

  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;

  ~Machine() {
    const Turn turn;
    tape().end();
  }

  Tape& tape() { return stream_.next_layer(); }
  const std::string& subprotocol() const { return subprotocol_; }

  void connect(const Request& request, const std::vector<std::string>& subprotocols,
               const Exchange& exchange) {
    stream_.read_message_max(kLargestFromServer);
    stream_.set_option(websocket::stream_base::decorator(
        [headers = request.headers, subprotocols](websocket::request_type& upgrade) {
          for (const auto& [name, value] : headers) {
            if (name != "Host") {
              upgrade.insert(name, value);
            }
          }
          if (!subprotocols.empty()) {
            upgrade.set(beast::http::field::sec_websocket_protocol,
                        fmt::format("{}", fmt::join(subprotocols, ", ")));
          }
        }));
    tape().refill_by(exchange);
    websocket::response_type response;
    error_code error;
    stream_.handshake(response, find_field(request.headers, "Host").value_or("localhost"),
                      make_target(request.path, request.query), error);
    tape().refill_by(nullptr);
    if (error == websocket::error::upgrade_declined) {
      throw UpgradeRefused(static_cast<int>(response.result_int()), std::move(response.body()));
    }
    if (error) {
      throw std::runtime_error("the server's answer opens no WebSocket: " + error.message());
    }
    subprotocol_ = std::string(response[beast::http::field::sec_websocket_protocol]);
    begin_reading();
  }

  void accept(const Fields& headers) {
    stream_.read_message_max(kLargestMessage);
    stream_.set_option(websocket::stream_base::decorator(
        [](websocket::response_type& answer) { answer.set(beast::http::field::server, "corq"); }));
    beast::http::request<beast::http::empty_body> request(beast::http::verb::get, "/", 11);
    for (const auto& [name, value] : headers) {
      request.insert(name, value);
    }
    error_code error;
    stream_.accept(request, error);
    if (error) {
      throw std::invalid_argument(error.message());
    }
    begin_reading();
  }

  bool receive(std::string_view wire, std::vector<std::string>& messages) {
    if (is_reading_) {
      const Turn turn;
      tape().feed(wire);
    }
    std::ranges::move(std::exchange(arrived_, {}), std::back_inserter(messages));
    return is_reading_;
  }

  // A tape takes all that is written, so these two need no turn.
  void send(std::string_view message) {
    if (can_write()) {
      stream_.write(asio::const_buffer(message.data(), message.size()));
    }
  }

  void ping() {
    if (can_write()) {
      stream_.ping({});
    }
  }

  void close() {
    if (can_write()) {
      is_closing_ = true;
      const Turn turn;
      stream_.async_close(websocket::close_code::normal, [](error_code) {});
    }
  }

 private:
  bool can_write() const { return is_reading_ && !is_closing_ && stream_.is_open(); }

  void begin_reading() {
    is_reading_ = true;
    const Turn turn;
    read_next();
  }

  void read_next() {
    stream_.async_read(message_, [this](error_code error, std::size_t size) {
      if (error) {
        is_reading_ = false;
        return;
      }
      arrived_.emplace_back(static_cast<const char*>(message_.data().data()), size);
      message_.clear();
      read_next();
    });
  }

  websocket::stream<Tape, false> stream_;
  beast::flat_buffer message_;
  std::vector<std::string> arrived_;
  std::string subprotocol_;
  bool is_reading_ = false;
  bool is_closing_ = false;
};

WebSocketCodec::WebSocketCodec() : machine_(std::make_unique<Machine>()) {}
WebSocketCodec::WebSocketCodec(WebSocketCodec&& other) noexcept = default;
WebSocketCodec& WebSocketCodec::operator=(WebSocketCodec&& other) noexcept = default;
WebSocketCodec::~WebSocketCodec() = default;

WebSocketCodec WebSocketCodec::connect(const Request& request,
                                       const std::vector<std::string>& subprotocols,
                                       const Exchange& exchange) {
  WebSocketCodec codec;
  codec.machine_->connect(request, subprotocols, exchange);
  return codec;
}

WebSocketCodec WebSocketCodec::accept(const Fields& headers) {
  WebSocketCodec codec;
  codec.machine_->accept(headers);
  return codec;
}

const std::string& WebSocketCodec::subprotocol() const {
  return machine_->subprotocol();
}

bool WebSocketCodec::receive(std::string_view wire, std::vector<std::string>& messages) {
  return machine_->receive(wire, messages);
}

void WebSocketCodec::send(std::string_view message) {
  machine_->send(message);
}

void WebSocketCodec::ping() {
  machine_->ping();
}

void WebSocketCodec::close() {
  machine_->close();
}

std::string WebSocketCodec::take_outgoing() {
  return machine_->tape().take_outgoing();
}

std::optional<std::string> why_no_websocket(const Fields& headers) {
  try {
    WebSocketCodec::accept(headers);
    return std::nullopt;
  } catch (const std::invalid_argument& flaw) {
    return fmt::format("this route takes only a WebSocket: {}", flaw.what());
  }
}

}  // namespace corq::net
