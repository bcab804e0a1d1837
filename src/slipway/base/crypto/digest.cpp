#include "slipway/base/crypto/digest.hpp"

#include <openssl/evp.h>

#include "slipway/base/error.hpp"
#include "slipway/base/text/encoding.hpp"

namespace slipway {

Hasher::Hasher(Algorithm algorithm) : context_{EVP_MD_CTX_new(), EVP_MD_CTX_free} {
  const auto* type = algorithm == Algorithm::sha256 ? EVP_sha256() : EVP_sha512();
  if (!context_ || EVP_DigestInit_ex(context_.get(), type, nullptr) != 1) {
    throw Error{"OpenSSL offers no SHA-2", "check OPENSSL_CONF"};
  }
}

void Hasher::add(std::string_view bytes) {
  EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size());
}

std::string Hasher::finish() {
  std::string digest(EVP_MD_CTX_get_size(context_.get()), '\0');
  EVP_DigestFinal_ex(context_.get(), reinterpret_cast<unsigned char*>(digest.data()), nullptr);
  return digest;
}

std::string sha256(std::string_view bytes) {
  Hasher hasher{Hasher::Algorithm::sha256};
  hasher.add(bytes);
  return hasher.finish();
}

std::string sha256_hex(std::string_view bytes) {
  return to_hex(sha256(bytes));
}

}  // namespace slipway
