#include "net/tls.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <array>
#include <functional>
#include <vector>

#include "net/openssl.h"
#include "os/files.h"

namespace corq::net {
namespace {

/// The first error that OpenSSL has noted is the cause of the others.
std::string take_cause() {
  const char* cause = openssl().ERR_reason_error_string(openssl().ERR_peek_error());
  openssl().ERR_clear_error();
  return cause != nullptr ? cause : "an unknown error";
}

template <typename Object>
Object* made(Object* object) {
  if (object == nullptr) {
    throw TlsError("cannot set up TLS: " + take_cause());
  }
  return object;
}

/// OpenSSL's own words for a file that it cannot open name neither the file nor the cause.
void require_readable(std::string_view what, const std::string& path) {
  const os::Fd file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (!file) {
    throw os::last_error(fmt::format("cannot read {} {}", what, path));
  }
  if (!os::regular_file_size(file.get())) {
    throw std::runtime_error(fmt::format("{} {} is not a file", what, path));
  }
}

/// Without this, OpenSSL would ask on the terminal.
int give_no_password(char* /*buffer*/, int /*size*/, int /*is_writing*/, void* /*data*/) {
  return -1;
}

template <typename Object>
using Owned = std::unique_ptr<Object, std::function<void(Object*)>>;

Owned<BIO> reader_of(std::string_view text) {
  const char* start = text.empty() ? "" : text.data();
  return {made(openssl().BIO_new_mem_buf(start, static_cast<int>(text.size()))),
          openssl().BIO_free};
}

/// Never empty. `what` names the text in an error.
std::vector<Owned<X509>> certificates_in(std::string_view pem, std::string_view what) {
  const OpenSsl& api = openssl();
  const Owned<BIO> reader = reader_of(pem);
  std::vector<Owned<X509>> certificates;
  while (X509* next = api.PEM_read_bio_X509(reader.get(), nullptr, give_no_password, nullptr)) {
    certificates.emplace_back(next, api.X509_free);
  }
  api.ERR_clear_error();
  if (certificates.empty()) {
    throw TlsError(fmt::format("{} holds no certificate in PEM form", what));
  }
  return certificates;
}

}  // namespace

TlsContext::TlsContext()
    : context_(made(openssl().SSL_CTX_new(openssl().TLS_method())), openssl().SSL_CTX_free) {
  const OpenSsl& api = openssl();
  SSL_CTX* context = context_.get();
  // The system's own configuration may ask for more.
  if (api.SSL_CTX_ctrl(context, SSL_CTRL_GET_MIN_PROTO_VERSION, 0, nullptr) < TLS1_2_VERSION) {
    api.SSL_CTX_ctrl(context, SSL_CTRL_SET_MIN_PROTO_VERSION, TLS1_2_VERSION, nullptr);
  }
  api.SSL_CTX_ctrl(context, SSL_CTRL_MODE, SSL_MODE_RELEASE_BUFFERS, nullptr);
  // Sessions are never resumed, so nothing of a connection outlives it.
  api.SSL_CTX_ctrl(context, SSL_CTRL_SET_SESS_CACHE_MODE, SSL_SESS_CACHE_OFF, nullptr);
  api.SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
  api.SSL_CTX_set_num_tickets(context, 0);
}

TlsContext TlsContext::for_server(const std::string& certificate, const std::string& key) {
  require_readable("the TLS certificate", certificate);
  require_readable("the TLS key", key);
  const OpenSsl& api = openssl();
  TlsContext result;
  SSL_CTX* context = result.context_.get();
  api.SSL_CTX_set_default_passwd_cb(context, give_no_password);
  // With the key first, one that does not match is found by the check, and not taken for damaged.
  if (api.SSL_CTX_use_PrivateKey_file(context, key.c_str(), SSL_FILETYPE_PEM) != 1) {
    throw std::runtime_error(
        fmt::format("the TLS key {} must be a private key in PEM form, with no passphrase ({})",
                    key, take_cause()));
  }
  if (api.SSL_CTX_use_certificate_chain_file(context, certificate.c_str()) != 1) {
    throw std::runtime_error(
        fmt::format("the TLS certificate {} is not a usable certificate in PEM form ({})",
                    certificate, take_cause()));
  }
  if (api.SSL_CTX_check_private_key(context) != 1) {
    throw std::runtime_error(
        fmt::format("the TLS key {} does not belong to the certificate {}", key, certificate));
  }
  return result;
}

TlsContext TlsContext::for_client(const std::optional<std::string>& authorities) {
  const OpenSsl& api = openssl();
  TlsContext result;
  SSL_CTX* context = result.context_.get();
  api.SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  if (!authorities) {
    api.SSL_CTX_set_default_verify_paths(context);
    return result;
  }
  require_readable("the CA file", *authorities);
  if (api.SSL_CTX_load_verify_file(context, authorities->c_str()) != 1) {
    throw std::runtime_error(fmt::format("the CA file {} holds no certificate in PEM form ({})",
                                         *authorities, take_cause()));
  }
  return result;
}

TlsContext TlsContext::for_client_trusting(std::string_view authorities) {
  const OpenSsl& api = openssl();
  TlsContext result;
  api.SSL_CTX_set_verify(result.context_.get(), SSL_VERIFY_PEER, nullptr);
  X509_STORE* store = api.SSL_CTX_get_cert_store(result.context_.get());
  // A cluster's authority is often an intermediate one, given without its root.
  api.X509_STORE_set_flags(store, X509_V_FLAG_PARTIAL_CHAIN);
  for (const Owned<X509>& authority : certificates_in(authorities, "the certificate authority")) {
    // This reads its extensions, which would otherwise fall to the first of several threads.
    api.X509_check_purpose(authority.get(), -1, 0);
    api.X509_STORE_add_cert(store, authority.get());
  }
  return result;
}

TlsContext TlsContext::for_careless_client() {
  return {};
}

void TlsContext::identify_as(std::string_view certificate, std::string_view key) {
  const OpenSsl& api = openssl();
  SSL_CTX* context = context_.get();
  const std::vector<Owned<X509>> chain = certificates_in(certificate, "the client certificate");
  const Owned<EVP_PKEY> secret(
      api.PEM_read_bio_PrivateKey(reader_of(key).get(), nullptr, give_no_password, nullptr),
      api.EVP_PKEY_free);
  api.ERR_clear_error();
  if (!secret) {
    throw TlsError("the client key must be a private key in PEM form, with no passphrase");
  }
  if (api.SSL_CTX_use_PrivateKey(context, secret.get()) != 1 ||
      api.SSL_CTX_use_certificate(context, chain.front().get()) != 1) {
    throw TlsError(fmt::format("the client certificate is not usable ({})", take_cause()));
  }
  if (api.SSL_CTX_check_private_key(context) != 1) {
    api.ERR_clear_error();
    throw TlsError("the client key does not belong to the client certificate");
  }
  for (std::size_t i = 1; i < chain.size(); ++i) {
    api.SSL_CTX_ctrl(context, SSL_CTRL_CHAIN_CERT, 1, chain[i].get());
  }
}

TlsSession::TlsSession(const TlsContext& context)
    : session_(made(openssl().SSL_new(context.context_.get())), openssl().SSL_free),
      incoming_(made(openssl().BIO_new(openssl().BIO_s_mem()))),
      outgoing_(made(openssl().BIO_new(openssl().BIO_s_mem()))) {
  openssl().SSL_set_bio(session_.get(), incoming_, outgoing_);
}

TlsSession TlsSession::accept(const TlsContext& context) {
  TlsSession result(context);
  openssl().SSL_set_accept_state(result.session_.get());
  return result;
}

TlsSession TlsSession::connect(const TlsContext& context, const std::string& host) {
  const OpenSsl& api = openssl();
  TlsSession result(context);
  SSL* session = result.session_.get();
  const bool is_address =
      api.X509_VERIFY_PARAM_set1_ip_asc(api.SSL_get0_param(session), host.c_str()) == 1;
  if (!is_address) {
    std::string name = host;
    if (api.SSL_set1_host(session, name.c_str()) != 1 ||
        api.SSL_ctrl(session, SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name,
                     name.data()) != 1) {
      result.fail();
    }
  }
  api.SSL_set_connect_state(session);
  api.ERR_clear_error();
  if (api.SSL_get_error(session, api.SSL_do_handshake(session)) != SSL_ERROR_WANT_READ) {
    result.fail();
  }
  return result;
}

bool TlsSession::is_established() const {
  return openssl().SSL_is_init_finished(session_.get()) == 1;
}

bool TlsSession::receive(std::string_view wire, std::string& plain) {
  const OpenSsl& api = openssl();
  api.ERR_clear_error();
  if (api.BIO_write(incoming_, wire.data(), static_cast<int>(wire.size())) != std::ssize(wire)) {
    fail();
  }
  std::array<char, SSL3_RT_MAX_PLAIN_LENGTH> record;
  std::size_t size = 0;
  while (api.SSL_read_ex(session_.get(), record.data(), record.size(), &size) == 1) {
    plain.append(record.data(), size);
  }
  const int outcome = api.SSL_get_error(session_.get(), 0);
  if (outcome != SSL_ERROR_WANT_READ && outcome != SSL_ERROR_ZERO_RETURN) {
    fail();
  }
  return outcome == SSL_ERROR_WANT_READ;
}

void TlsSession::send(std::string_view plain) {
  std::size_t size = 0;
  openssl().ERR_clear_error();
  if (openssl().SSL_write_ex(session_.get(), plain.data(), plain.size(), &size) != 1) {
    fail();
  }
}

void TlsSession::close() {
  openssl().SSL_shutdown(session_.get());
}

std::string TlsSession::take_outgoing() {
  std::string wire(openssl().BIO_ctrl_pending(outgoing_), '\0');
  if (!wire.empty()) {
    openssl().BIO_read(outgoing_, wire.data(), static_cast<int>(wire.size()));
  }
  return wire;
}

void TlsSession::fail() const {
  const long verdict = openssl().SSL_get_verify_result(session_.get());
  if (verdict != X509_V_OK && openssl().SSL_get_verify_mode(session_.get()) != SSL_VERIFY_NONE) {
    throw UntrustedCertificate(openssl().X509_verify_cert_error_string(verdict));
  }
  throw TlsError(take_cause());
}

}  // namespace corq::net
