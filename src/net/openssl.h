#pragma once

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <string>

#include "os/shared_library.h"

namespace corq::net {

// Each member has the name and the type of the function in OpenSSL's own headers.
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define CORQ_IMPORT(name) decltype(::name)* name = library.function<decltype(::name)>(#name)

/// The part of OpenSSL that corq uses. Linking it would slow down every command and every job.
struct OpenSsl {
  os::SharedLibrary library{"libssl.so." + std::to_string(OPENSSL_SHLIB_VERSION), "TLS"};

  CORQ_IMPORT(BIO_ctrl_pending);
  CORQ_IMPORT(BIO_free);
  CORQ_IMPORT(BIO_new);
  CORQ_IMPORT(BIO_new_mem_buf);
  CORQ_IMPORT(BIO_read);
  CORQ_IMPORT(BIO_s_mem);
  CORQ_IMPORT(BIO_write);
  CORQ_IMPORT(ERR_clear_error);
  CORQ_IMPORT(ERR_peek_error);
  CORQ_IMPORT(ERR_reason_error_string);
  CORQ_IMPORT(EVP_PKEY_free);
  CORQ_IMPORT(GENERAL_NAMES_free);
  CORQ_IMPORT(GENERAL_NAME_get0_value);
  CORQ_IMPORT(OPENSSL_sk_num);
  CORQ_IMPORT(OPENSSL_sk_value);
  CORQ_IMPORT(PEM_read_bio_PrivateKey);
  CORQ_IMPORT(PEM_read_bio_X509);
  CORQ_IMPORT(SSL_CTX_check_private_key);
  CORQ_IMPORT(SSL_CTX_ctrl);
  CORQ_IMPORT(SSL_CTX_free);
  CORQ_IMPORT(SSL_CTX_get_cert_store);
  CORQ_IMPORT(SSL_CTX_load_verify_file);
  CORQ_IMPORT(SSL_CTX_new);
  CORQ_IMPORT(SSL_CTX_set_default_passwd_cb);
  CORQ_IMPORT(SSL_CTX_set_default_verify_paths);
  CORQ_IMPORT(SSL_CTX_set_num_tickets);
  CORQ_IMPORT(SSL_CTX_set_options);
  CORQ_IMPORT(SSL_CTX_set_verify);
  CORQ_IMPORT(SSL_CTX_use_PrivateKey);
  CORQ_IMPORT(SSL_CTX_use_PrivateKey_file);
  CORQ_IMPORT(SSL_CTX_use_certificate);
  CORQ_IMPORT(SSL_CTX_use_certificate_chain_file);
  CORQ_IMPORT(SSL_ctrl);
  CORQ_IMPORT(SSL_do_handshake);
  CORQ_IMPORT(SSL_free);
  CORQ_IMPORT(SSL_get0_param);
  CORQ_IMPORT(SSL_get_error);
  CORQ_IMPORT(SSL_get_verify_mode);
  CORQ_IMPORT(SSL_get_verify_result);
  CORQ_IMPORT(SSL_is_init_finished);
  CORQ_IMPORT(SSL_new);
  CORQ_IMPORT(SSL_read_ex);
  CORQ_IMPORT(SSL_set1_host);
  CORQ_IMPORT(SSL_set_accept_state);
  CORQ_IMPORT(SSL_set_bio);
  CORQ_IMPORT(SSL_set_connect_state);
  CORQ_IMPORT(SSL_shutdown);
  CORQ_IMPORT(SSL_write_ex);
  CORQ_IMPORT(TLS_method);
  CORQ_IMPORT(X509_STORE_add_cert);
  CORQ_IMPORT(X509_STORE_set_flags);
  CORQ_IMPORT(X509_VERIFY_PARAM_set1_ip_asc);
  CORQ_IMPORT(X509_check_purpose);
  CORQ_IMPORT(X509_free);
  CORQ_IMPORT(X509_get_ext_d2i);
  CORQ_IMPORT(X509_verify_cert_error_string);
};

#undef CORQ_IMPORT

/// The first call loads the library.
inline const OpenSsl& openssl() {
  static const OpenSsl kFunctions;
  return kFunctions;
}

}  // namespace corq::net
