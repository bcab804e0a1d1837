#include <fmt/core.h>
#include <openssl/evp.h>
#include <zlib.h>

#include <algorithm>
#include <array>

#include "slipway/base/text/encoding.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/gotemplate/functions.hpp"
#include "slipway/gotemplate/runtime/json_values.hpp"

namespace slipway::gotemplate {
namespace {

constexpr std::string_view base32_digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";
constexpr std::string_view base64_digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/// sprig's decoders give their complaint as their result.
std::string complaint(std::string_view text, std::string_view digits) {
  const auto stray = text.find_first_not_of(std::string{digits} + "\r\n");
  const std::size_t group = digits == base64_digits ? 4 : 8;
  return fmt::format("illegal base{} data at input byte {}", digits.size(),
                     stray != text.npos ? stray : text.size() / group * group);
}

Value decode_base64(Values in) {
  const auto text = in[0].text();
  const auto bytes = text.find_first_of(" \t") == text.npos ? from_base64(text) : std::nullopt;
  return bytes ? *bytes : complaint(text, base64_digits);
}

Value encode_base32(Values in) {
  std::string text;
  std::uint32_t bits = 0;
  int count = 0;
  for (const unsigned char byte : in[0].text()) {
    bits = bits << 8 | byte;
    for (count += 8; count >= 5; count -= 5) text += base32_digits[bits >> (count - 5) & 31];
  }
  if (count > 0) text += base32_digits[bits << (5 - count) & 31];
  while (text.size() % 8 != 0) text += '=';
  return text;
}

Value decode_base32(Values in) {
  std::string text{in[0].text()};
  std::erase_if(text, [](char letter) { return letter == '\r' || letter == '\n'; });
  const auto digits = std::string_view{text}.substr(0, text.find_last_not_of('=') + 1);
  const bool is_padded = text.size() == (digits.size() + 7) / 8 * 8 && digits.size() * 5 % 8 < 5;
  if (!is_padded || digits.find_first_not_of(base32_digits) != digits.npos) {
    return complaint(text, base32_digits);
  }

  std::string bytes;
  std::size_t bits = 0;
  int count = 0;
  for (const char digit : digits) {
    bits = bits << 5 | base32_digits.find(digit);
    for (count += 5; count >= 8; count -= 8) bytes += static_cast<char>(bits >> (count - 8));
  }
  return bytes;
}

Value hash(const Value& text, const EVP_MD* algorithm) {
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  unsigned size = 0;
  if (EVP_Digest(text.text().data(), text.text().size(), digest.data(), &size, algorithm, nullptr) != 1) {
    throw Error{"OpenSSL does not offer this hash"};
  }
  return to_hex({reinterpret_cast<const char*>(digest.data()), size});
}

Value adler_sum(Values in) {
  return std::to_string(
      adler32_z(1, reinterpret_cast<const Bytef*>(in[0].text().data()), in[0].text().size()));
}

template <JsonStyle style>
Value json_or_nothing(Values in) {
  return write_json(in[0], style).value_or("");
}

template <JsonStyle style>
Value json_or_error(Values in) {
  if (auto text = write_json(in[0], style)) return std::move(*text);
  throw Error{"JSON has no infinite or complex numbers, and no NaN"};
}

Value must_read_json(Values in) {
  if (const auto value = read_json(in[0].text())) return *value;
  throw Error{"not valid JSON"};
}

}  // namespace

Functions encoding_functions() {
  return {
      {"b64enc", "s", [](Values in) -> Value { return to_base64(in[0].text()); }},
      {"b64dec", "s", decode_base64},
      {"b32enc", "s", encode_base32},
      {"b32dec", "s", decode_base32},
      {"sha1sum", "s", [](Values in) { return hash(in[0], EVP_sha1()); }},
      {"sha256sum", "s", [](Values in) { return hash(in[0], EVP_sha256()); }},
      {"sha512sum", "s", [](Values in) { return hash(in[0], EVP_sha512()); }},
      {"adler32sum", "s", adler_sum},
      {"toJson", "a", json_or_nothing<JsonStyle::safe_in_html>},
      {"mustToJson", "a", json_or_error<JsonStyle::safe_in_html>},
      {"toPrettyJson", "a", json_or_nothing<JsonStyle::pretty>},
      {"mustToPrettyJson", "a", json_or_error<JsonStyle::pretty>},
      {"toRawJson", "a", json_or_error<JsonStyle::raw>, "mustToRawJson"},
      {"fromJson", "s", [](Values in) { return read_json(in[0].text()).value_or(Value{}); }},
      {"mustFromJson", "s", must_read_json},
  };
}

}  // namespace slipway::gotemplate
