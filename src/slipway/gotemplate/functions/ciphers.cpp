#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/rand.h>

#include "slipway/base/handle.hpp"
#include "slipway/base/text/encoding.hpp"
#include "slipway/gotemplate/functions.hpp"

namespace slipway::gotemplate {
namespace {

constexpr std::size_t block_size = 16;
constexpr std::size_t key_size = 32;

enum class Direction { decrypt, encrypt };

unsigned char* bytes_of(std::string& text) {
  return reinterpret_cast<unsigned char*>(text.data());
}

/// AES-256 in CBC mode. As in sprig, the key is the password itself, cut or filled with zeros.
std::string apply_cipher(Direction direction, std::string_view password, std::string first_block,
                         std::string text) {
  std::string key{password.substr(0, key_size)};
  key.resize(key_size);
  std::string result(text.size() + block_size, '\0');
  int most = 0;
  int rest = 0;
  const Handle<EVP_CIPHER_CTX, EVP_CIPHER_CTX_free> cipher{EVP_CIPHER_CTX_new()};
  if (cipher == nullptr ||
      EVP_CipherInit(cipher.get(), EVP_aes_256_cbc(), bytes_of(key), bytes_of(first_block),
                     static_cast<int>(direction)) != 1 ||
      EVP_CipherUpdate(cipher.get(), bytes_of(result), &most, bytes_of(text),
                       static_cast<int>(text.size())) != 1 ||
      EVP_CipherFinal(cipher.get(), bytes_of(result) + most, &rest) != 1) {
    ERR_clear_error();
    throw Error{"the password is wrong, or the text is damaged"};
  }
  result.resize(most + rest);
  return result;
}

Value encrypt(Values in) {
  if (in[1].text().empty()) return "";
  std::string first_block(block_size, '\0');
  if (RAND_bytes(bytes_of(first_block), block_size) != 1) throw Error{"cannot get random bytes"};
  return to_base64(first_block +
                   apply_cipher(Direction::encrypt, in[0].text(), first_block, std::string{in[1].text()}));
}

Value decrypt(Values in) {
  if (in[1].text().empty()) return "";
  const auto bytes = from_base64(in[1].text()).value_or("");
  if (bytes.size() <= block_size) throw Error{"the text did not come from encryptAES"};
  return apply_cipher(Direction::decrypt, in[0].text(), bytes.substr(0, block_size),
                      bytes.substr(block_size));
}

}  // namespace

Functions cipher_functions() {
  return {{"encryptAES", "ss", encrypt}, {"decryptAES", "ss", decrypt}};
}

}  // namespace slipway::gotemplate
