#include "slipway/gotemplate/runtime/runes.hpp"

#include <re2/re2.h>

#include <clocale>
#include <cwctype>

#include "slipway/base/text/unicode.hpp"
#include "slipway/gotemplate/runtime/arena.hpp"

namespace slipway::gotemplate {
namespace {

/// The C library's Unicode tables, whatever the process's own locale is.
locale_t unicode() {
  static const locale_t tables = [] {
    const locale_t wide = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    return wide != nullptr ? wide : newlocale(LC_CTYPE_MASK, "C", nullptr);
  }();
  return tables;
}

}  // namespace

Rune take_rune(std::string_view& text) {
  const char32_t lead = static_cast<unsigned char>(text[0]);
  const std::size_t length = lead < 0x80 ? 1 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  Rune rune{lead, text.substr(0, length)};
  if (length > 1 && valid_utf8_prefix(rune.bytes) != length) {
    rune = {replacement_rune, text.substr(0, 1)};
  } else if (length > 1) {
    rune.code &= 0x7FU >> length;
    for (const char byte : rune.bytes.substr(1)) rune.code = rune.code << 6 | (byte & 0x3F);
  }
  text.remove_prefix(rune.bytes.size());
  return rune;
}

std::size_t count_runes(std::string_view text) {
  std::size_t count = 0;
  for (; !text.empty(); ++count) take_rune(text);
  return count;
}

std::string_view first_runes(std::string_view text, std::size_t count) {
  auto rest = text;
  for (; count > 0 && !rest.empty(); --count) take_rune(rest);
  return text.substr(0, text.size() - rest.size());
}

bool is_valid_rune(char32_t code) {
  return code <= last_rune && (code < 0xD800 || code > 0xDFFF);
}

std::string to_utf8(char32_t code) {
  if (!is_valid_rune(code)) code = replacement_rune;
  if (code < 0x80) return {static_cast<char>(code)};
  std::string bytes(code < 0x800 ? 2 : code < 0x10000 ? 3 : 4, '\0');
  for (auto at = bytes.size() - 1; at > 0; --at, code >>= 6) {
    bytes[at] = static_cast<char>(0x80 | (code & 0x3F));
  }
  bytes[0] = static_cast<char>(0xFF00U >> bytes.size() | code);
  return bytes;
}

bool is_digit(char32_t code) {
  return code >= '0' && code <= '9';
}

bool is_letter(char32_t code) {
  return iswalpha_l(code, unicode()) != 0;
}

bool is_word_rune(char32_t code) {
  return code == '_' || is_digit(code) || is_letter(code);
}

bool is_space(char32_t code) {
  // The C library leaves out the spaces that do not break.
  return iswspace_l(code, unicode()) != 0 || code == 0x85 || code == 0xA0 || code == 0x2007 || code == 0x202F;
}

bool is_printable(char32_t code) {
  if (code < 0x80) return code >= ' ' && code <= '~';
  static const RE2 printable_rune{R"([\pL\pM\pN\pP\pS])"};
  spend();
  return is_valid_rune(code) && RE2::FullMatch(to_utf8(code), printable_rune);
}

char32_t upper_case(char32_t code) {
  return towupper_l(code, unicode());
}

char32_t lower_case(char32_t code) {
  return towlower_l(code, unicode());
}

}  // namespace slipway::gotemplate
