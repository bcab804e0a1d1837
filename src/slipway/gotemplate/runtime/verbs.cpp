#include "slipway/gotemplate/runtime/verbs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "slipway/base/text/encoding.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/base/text/unicode.hpp"
#include "slipway/gotemplate/runtime/literals.hpp"
#include "slipway/gotemplate/runtime/runes.hpp"

namespace slipway::gotemplate {
namespace {

bool is_among(const Verb& verb, std::u32string_view letters) {
  return letters.find(verb.letter) != letters.npos;
}

std::string in_case_of(const Verb& verb, std::string text) {
  if (!is_among(verb, U"XEG")) return text;
  for (char& letter : text) letter = static_cast<char>(std::toupper(letter));
  return text;
}

std::string space_padded(std::string_view text, Verb verb) {
  verb.zero = false;
  return padded(text, verb);
}

std::string sign_of(bool negative, const Verb& verb) {
  return negative ? "-" : verb.plus ? "+" : verb.space ? " " : "";
}

std::string with_zeros(std::string digits, std::size_t length) {
  return digits.insert(0, length - std::min(length, digits.size()), '0');
}

/// How many characters after `sign` the flag 0 asks for.
std::size_t zero_filled_length(std::string_view sign, const Verb& verb) {
  return verb.zero && !verb.minus && verb.width > 0 ? verb.width - sign.size() : 0;
}

std::string format_rune(std::int64_t number, const Verb& verb) {
  const bool is_rune = number >= 0 && number <= last_rune;
  const auto code = is_rune ? static_cast<char32_t>(number) : replacement_rune;
  if (verb.letter == 'c') return padded(to_utf8(code), verb);
  if (verb.letter == 'q') return padded(quote(to_utf8(code), '\'', verb.plus), verb);
  auto text = "U+" + with_zeros(fmt::format("{:04X}", static_cast<std::uint64_t>(number)),
                                verb.precision.value_or(0));
  if (verb.sharp && is_rune && is_printable(code)) text += " '" + to_utf8(code) + "'";
  return space_padded(text, verb);
}

std::string format_integer(std::int64_t number, const Verb& verb) {
  if (number == 0 && verb.precision == 0) return space_padded("", verb);
  const int base = is_among(verb, U"xX") ? 16 : is_among(verb, U"oO") ? 8 : verb.letter == 'b' ? 2 : 10;
  const auto magnitude = number < 0 ? 0 - static_cast<std::uint64_t>(number) : number;
  std::string digits(64, '\0');
  digits.resize(std::to_chars(digits.data(), digits.data() + digits.size(), magnitude, base).ptr -
                digits.data());

  const auto sign = sign_of(number < 0, verb);
  digits = with_zeros(digits, verb.precision.value_or(zero_filled_length(sign, verb)));
  if (verb.sharp && base == 8 && digits[0] != '0') digits.insert(0, "0");
  if (verb.sharp && (base == 2 || base == 16)) digits.insert(0, base == 2 ? "0b" : "0x");
  if (verb.letter == 'O') digits.insert(0, "0o");
  return space_padded(sign + in_case_of(verb, digits), verb);
}

/// The fewest digits that read back as `number`.
std::string shortest(double number, std::chars_format form) {
  std::string text(400, '\0');
  text.resize(std::to_chars(text.data(), text.data() + text.size(), number, form).ptr - text.data());
  return text;
}

std::string general_digits(double number, const Verb& verb) {
  if (verb.precision) return fmt::format("{:.{}g}", number, std::clamp<std::size_t>(*verb.precision, 1, 800));
  const bool is_plain = number == 0 || (number >= 1e-4 && number < 1e6);
  return shortest(number, is_plain ? std::chars_format::fixed : std::chars_format::scientific);
}

std::string binary_digits(double number) {
  const int exponent = std::max(std::ilogb(number), -1022) - 52;
  return fmt::format("{:.0f}p{:+}", std::ldexp(number, -exponent), exponent);
}

std::string hexadecimal_digits(double number, const Verb& verb) {
  int exponent = number == 0 ? 0 : std::ilogb(number);
  const auto scaled = std::ldexp(number, -exponent);
  auto digits =
      verb.precision ? fmt::format("{:.{}a}", scaled, *verb.precision) : fmt::format("{:a}", scaled);
  if (digits[2] == '2') {
    digits[2] = '1';
    ++exponent;
  }
  return fmt::format("{}p{:+03}", cut(digits, "p").before, exponent);
}

/// The flag # keeps the point, and for some verbs the zeros after it.
std::string with_point(const std::string& digits, const Verb& verb) {
  auto mantissa = digits.substr(0, digits.find(is_among(verb, U"xX") ? 'p' : 'e'));
  const auto exponent = digits.substr(mantissa.size());
  if (!contains(mantissa, ".")) mantissa += '.';
  const auto first = std::min(mantissa.find_first_not_of("0."), mantissa.size());
  const std::size_t significant = mantissa == "0." ? 1
                                                   : std::count_if(mantissa.begin() + first, mantissa.end(),
                                                                   [](char c) { return c != '.'; });
  const auto wanted = is_among(verb, U"vgGx") ? verb.precision.value_or(6) : 0;
  return mantissa + std::string(wanted - std::min(wanted, significant), '0') + exponent;
}

std::string float_digits(double number, const Verb& verb) {
  if (verb.letter == 'b') return binary_digits(number);
  if (is_among(verb, U"xX")) return hexadecimal_digits(number, verb);
  if (is_among(verb, U"vgG")) return general_digits(number, verb);
  const auto precision = verb.precision.value_or(6);
  std::string text(precision + 320, '\0');
  const auto form = is_among(verb, U"eE") ? std::chars_format::scientific : std::chars_format::fixed;
  text.resize(
      std::to_chars(text.data(), text.data() + text.size(), number, form, static_cast<int>(precision)).ptr -
      text.data());
  return text;
}

std::string format_float(double number, const Verb& verb) {
  const auto sign = sign_of(std::signbit(number) && !std::isnan(number), verb);
  if (std::isnan(number)) return space_padded(sign + "NaN", verb);
  if (std::isinf(number)) return space_padded((sign.empty() ? "+" : sign) + "Inf", verb);
  auto digits = float_digits(std::abs(number), verb);
  if (verb.sharp && verb.letter != 'b') digits = with_point(digits, verb);
  return space_padded(sign + with_zeros(in_case_of(verb, digits), zero_filled_length(sign, verb)), verb);
}

std::string format_complex(Complex number, Verb verb) {
  const auto real = format_float(number.real, verb);
  verb.plus = true;
  return "(" + real + format_float(number.imaginary, verb) + "i)";
}

std::string format_bytes(std::string_view bytes, const Verb& verb) {
  Text out;
  for (std::size_t at = 0; at < std::min(bytes.size(), verb.precision.value_or(bytes.size())); ++at) {
    if (verb.space && at > 0) out += ' ';
    if (verb.sharp && (verb.space || at == 0)) out += "0x";
    out += to_hex(bytes.substr(at, 1));
  }
  return padded(in_case_of(verb, out.take()), verb);
}

bool fits_in_backquotes(std::string_view text) {
  return valid_utf8_prefix(text) == text.size() && !contains(text, "\uFEFF") &&
         std::none_of(text.begin(), text.end(),
                      [](unsigned char c) { return (c < ' ' && c != '\t') || c == '`' || c == 0x7F; });
}

std::string format_string(std::string_view text, const Verb& verb) {
  if (is_among(verb, U"xX")) return format_bytes(text, verb);
  if (verb.precision) text = first_runes(text, *verb.precision);
  if (verb.letter != 'q' && !verb.go_syntax) return padded(text, verb);
  return padded(
      verb.sharp && fits_in_backquotes(text) ? fmt::format("`{}`", text) : quote(text, '"', verb.plus), verb);
}

}  // namespace

std::optional<std::string> format_scalar(const Value& value, const Verb& verb) {
  constexpr std::u32string_view for_floats = U"vbeEfFgGxX";
  if (value.is(Type::boolean) && is_among(verb, U"vt")) return padded(value.flag() ? "true" : "false", verb);
  if ((value.is(Type::uint8) || value.is(Type::uint64)) && verb.go_syntax) {
    auto hexadecimal = verb;
    hexadecimal.letter = 'x';
    hexadecimal.sharp = true;
    return format_integer(value.integer(), hexadecimal);
  }
  if (value.is_integer() && is_among(verb, U"vdboOxX")) return format_integer(value.integer(), verb);
  if (value.is_integer() && is_among(verb, U"cqU")) return format_rune(value.integer(), verb);
  if (value.is(Type::float64) && is_among(verb, for_floats)) return format_float(value.real(), verb);
  if (value.is(Type::complex128) && is_among(verb, for_floats)) return format_complex(value.complex(), verb);
  if (value.is(Type::string) && is_among(verb, U"vsqxX")) return format_string(value.text(), verb);
  return std::nullopt;
}

std::string padded(std::string_view text, const Verb& verb) {
  const auto lacking = verb.width - count_runes(first_runes(text, verb.width));
  std::string result{text};
  return verb.minus ? result.append(lacking, ' ') : result.insert(0, lacking, verb.zero ? '0' : ' ');
}

}  // namespace slipway::gotemplate
