#include "slipway/base/text/encoding.hpp"

#include <openssl/evp.h>
#include <sys/random.h>

#include <algorithm>

#include "slipway/base/error.hpp"
#include "slipway/base/system_error.hpp"

namespace slipway {

std::string to_hex(std::string_view bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string hex;
  for (const unsigned char byte : bytes) {
    hex += digits[byte / 16];
    hex += digits[byte % 16];
  }
  return hex;
}

std::string to_base64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '\0');
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                  reinterpret_cast<const unsigned char*>(bytes.data()), static_cast<int>(bytes.size()));
  return text;
}

std::string to_base64url(std::string_view bytes) {
  auto text = to_base64(bytes);
  std::ranges::replace(text, '+', '-');
  std::ranges::replace(text, '/', '_');
  std::erase(text, '=');
  return text;
}

std::optional<std::string> from_base64(std::string_view text) {
  std::string compact{text};
  std::erase_if(compact, [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; });
  const auto padding = compact.size() - std::min(compact.find('='), compact.size());
  if (compact.size() % 4 != 0 || padding > 2 || (padding > 0 && compact.back() != '=')) return std::nullopt;

  std::string bytes(compact.size() / 4 * 3, '\0');
  const int length = EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                                     reinterpret_cast<const unsigned char*>(compact.data()),
                                     static_cast<int>(compact.size()));
  if (length != static_cast<int>(bytes.size())) return std::nullopt;
  bytes.resize(bytes.size() - padding);
  return bytes;
}

std::string random_hex(std::size_t digits) {
  std::string bytes((digits + 1) / 2, '\0');
  if (getrandom(bytes.data(), bytes.size(), 0) < 0) throw_system_error("cannot get random bytes");
  return to_hex(bytes).substr(0, digits);
}

std::string random_uuid() {
  auto text = random_hex(36);
  for (const int at : {8, 13, 18, 23}) text[at] = '-';
  text[14] = '4';
  text[19] = "89ab"[std::stoi(random_hex(1), nullptr, 16) % 4];
  return text;
}

}  // namespace slipway
