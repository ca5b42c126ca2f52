#include "net/certificate.h"

#include <memory>

#include "net/openssl.h"

namespace corq::net {

std::vector<std::string> names_in_certificate(const std::string& pem) {
  const OpenSsl& api = openssl();
  const std::unique_ptr<BIO, decltype(api.BIO_free)> text(
      api.BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), api.BIO_free);
  const std::unique_ptr<X509, decltype(api.X509_free)> certificate(
      api.PEM_read_bio_X509(text.get(), nullptr, nullptr, nullptr), api.X509_free);
  if (!certificate) {
    api.ERR_clear_error();
    return {};
  }
  const std::unique_ptr<GENERAL_NAMES, decltype(api.GENERAL_NAMES_free)> entries(
      static_cast<GENERAL_NAMES*>(
          api.X509_get_ext_d2i(certificate.get(), NID_subject_alt_name, nullptr, nullptr)),
      api.GENERAL_NAMES_free);
  const auto* stack = reinterpret_cast<const OPENSSL_STACK*>(entries.get());

  std::vector<std::string> names;
  for (int i = 0; i < api.OPENSSL_sk_num(stack); ++i) {
    int type = 0;
    const auto* name = static_cast<const ASN1_STRING*>(api.GENERAL_NAME_get0_value(
        static_cast<const GENERAL_NAME*>(api.OPENSSL_sk_value(stack, i)), &type));
    if (type == GEN_DNS) {
      names.emplace_back(name->data, name->data + name->length);
    }
  }
  return names;
}

}  // namespace corq::net
