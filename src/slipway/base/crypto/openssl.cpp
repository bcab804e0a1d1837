#include "slipway/base/crypto/openssl.hpp"

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/x509v3.h>

#include "slipway/base/error.hpp"

namespace slipway::openssl {
namespace {

std::string written_by(const auto& write) {
  const Buffer buffer{BIO_new(BIO_s_mem())};
  check(buffer && write(buffer.get()) == 1);
  char* bytes = nullptr;
  const auto size = BIO_get_mem_data(buffer.get(), &bytes);
  return {bytes, static_cast<std::size_t>(size)};
}

}  // namespace

void check(bool succeeded) {
  if (succeeded) return;
  const char* reason = ERR_reason_error_string(ERR_get_error());
  ERR_clear_error();
  throw Error{
      fmt::format("cannot make a certificate: {}", reason != nullptr ? reason : "OpenSSL gives no reason")};
}

Certificate read_certificate(std::string_view pem) {
  const Buffer text{BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size()))};
  return Certificate{PEM_read_bio_X509(text.get(), nullptr, nullptr, nullptr)};
}

Key read_key(std::string_view pem) {
  const Buffer text{BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size()))};
  return Key{PEM_read_bio_PrivateKey(text.get(), nullptr, nullptr, nullptr)};
}

std::string to_pem(const Key& key) {
  // The API server reads a public key out of the traditional form alone. Ed25519 has no such form.
  const auto write = EVP_PKEY_is_a(key.get(), "ED25519") == 1 ? PEM_write_bio_PrivateKey
                                                              : PEM_write_bio_PrivateKey_traditional;
  return written_by([&](BIO* out) { return write(out, key.get(), nullptr, nullptr, 0, nullptr, nullptr); });
}

std::string to_pem(const Certificate& certificate) {
  return written_by([&](BIO* out) { return PEM_write_bio_X509(out, certificate.get()); });
}

void add_extension(X509* certificate, X509* issuer, int id, const char* value) {
  X509V3_CTX context{};
  X509V3_set_ctx(&context, issuer, certificate, nullptr, nullptr, 0);
  const Handle<X509_EXTENSION, X509_EXTENSION_free> extension{
      X509V3_EXT_conf_nid(nullptr, &context, id, value)};
  check(extension && X509_add_ext(certificate, extension.get(), -1) == 1);
}

}  // namespace slipway::openssl
