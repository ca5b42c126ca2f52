#pragma once

#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "net/tls.h"

namespace corq::net {

/// The server's end of a connection, encrypted or not. Its operations throw once the client has
/// gone. All is in the header, so that Asio is compiled once.
class Wire {
 public:
  using Socket = boost::asio::generic::stream_protocol::socket;
  using Task = boost::asio::awaitable<void>;

  Wire(Socket socket, const std::optional<TlsContext>& tls)
      : socket_(std::move(socket)), context_(tls) {}

  Socket& socket() { return socket_; }

  /// Whether the client began in plain text where TLS is spoken. It can be told so in plain text.
  bool lacks_tls() const { return context_ && has_heard_ && !tls_; }

  bool has_ended() const { return client_has_closed_; }

  /// Waits for input, and appends what it holds, which during a handshake or at its end is nothing.
  Task receive(std::string& into) {
    co_await listen(into);
    if (tls_) {
      co_await flush();
    }
  }

  /// As `receive`, but it sends nothing, so it may overlap a `send`.
  Task listen(std::string& into) {
    if (client_has_closed_) {
      throw boost::system::system_error(boost::asio::error::eof);
    }
    boost::system::error_code end;
    const std::size_t size = co_await socket_.async_read_some(
        boost::asio::buffer(input_), boost::asio::redirect_error(boost::asio::use_awaitable, end));
    if (end) {
      client_has_closed_ = true;
      co_return;
    }
    const std::string_view input(input_.data(), size);
    if (!std::exchange(has_heard_, true) && context_ && input.front() == kHandshakeRecord) {
      tls_ = TlsSession::accept(*context_);
    }
    if (!tls_) {
      into += input;
      co_return;
    }
    try {
      client_has_closed_ = !tls_->receive(input, into);
    } catch (const TlsError&) {
      // An alert that tells the client why is still to be sent.
      client_has_closed_ = true;
    }
  }

  Task send(std::string data) {
    if (!tls_) {
      co_await boost::asio::async_write(socket_, boost::asio::buffer(data),
                                        boost::asio::use_awaitable);
      co_return;
    }
    // Piece by piece, since OpenSSL's buffer never shrinks.
    for (std::size_t sent = 0; sent < data.size(); sent += kPieceSize) {
      tls_->send(std::string_view(data).substr(sent, kPieceSize));
      co_await flush();
    }
  }

  /// Tells the client that nothing more will come.
  Task finish() {
    if (tls_) {
      tls_->close();
      co_await flush();
    }
    socket_.shutdown(Socket::shutdown_send);
  }

  /// Closing with input unread would reset the connection, and the client might lose the answer.
  Task discard_input() {
    boost::system::error_code end;
    while (!end) {
      co_await socket_.async_read_some(
          boost::asio::buffer(input_),
          boost::asio::redirect_error(boost::asio::use_awaitable, end));
    }
  }

  void close() {
    boost::system::error_code ignored;
    socket_.close(ignored);
  }

 private:
  static constexpr char kHandshakeRecord = 22;
  static constexpr std::size_t kPieceSize = 16384;

  Task flush() {
    const std::string output = tls_->take_outgoing();
    if (!output.empty()) {
      co_await boost::asio::async_write(socket_, boost::asio::buffer(output),
                                        boost::asio::use_awaitable);
    }
  }

  Socket socket_;
  const std::optional<TlsContext>& context_;
  std::optional<TlsSession> tls_;
  std::array<char, kPieceSize> input_;
  bool has_heard_ = false;
  bool client_has_closed_ = false;
};

}  // namespace corq::net
