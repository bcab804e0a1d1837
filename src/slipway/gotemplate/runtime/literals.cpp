#include "slipway/gotemplate/runtime/literals.hpp"

#include <fmt/core.h>

#include <charconv>
#include <limits>

#include "slipway/base/text/text.hpp"
#include "slipway/gotemplate/runtime/runes.hpp"

namespace slipway::gotemplate {
namespace {

constexpr std::string_view escape_letters = "abfnrtv\\";
constexpr std::string_view escaped_characters = "\a\b\f\n\r\t\v\\";

struct Digits {
  bool negative = false;
  int base = 10;
  std::string text;
};

std::optional<Digits> split_number(std::string_view text) {
  Digits digits{.negative = text.starts_with('-')};
  if (digits.negative || text.starts_with('+')) text.remove_prefix(1);
  const auto prefix = to_lower(text.substr(0, 2));
  digits.base = prefix == "0x" ? 16 : prefix == "0o" ? 8 : prefix == "0b" ? 2 : 10;
  if (digits.base != 10) text.remove_prefix(2);

  const auto digit_at = [&](std::size_t at) {
    return at < text.size() && (digits.base == 16 ? std::isxdigit(static_cast<unsigned char>(text[at])) != 0
                                                  : is_digit(text[at]));
  };
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '_') {
      digits.text += text[at];
    } else if (!digit_at(at + 1) || !(at == 0 ? digits.base != 10 : digit_at(at - 1))) {
      return std::nullopt;
    }
  }
  if (digits.text.starts_with('-')) return std::nullopt;
  return digits;
}

template <typename Number, typename Form>
std::optional<Number> read_all(std::string_view text, Form form) {
  Number number{};
  const auto [end, problem] = std::from_chars(text.begin(), text.end(), number, form);
  if (problem != std::errc{} || end != text.end()) return std::nullopt;
  return number;
}

std::optional<Value> read_complex(std::string_view text) {
  text.remove_suffix(1);
  if (const auto imaginary = read_float(text)) return Complex{0, *imaginary};
  auto sign = text.find_last_of("+-");
  if (sign != text.npos && sign > 0 && contains("eEpP", text.substr(sign - 1, 1))) {
    sign = text.find_last_of("+-", sign - 1);
  }
  if (sign == text.npos) return std::nullopt;
  const auto real = read_float(text.substr(0, sign));
  const auto imaginary = read_float(text.substr(sign));
  if (!real || !imaginary) return std::nullopt;
  return Complex{*real, *imaginary};
}

/// Removes what follows a backslash from `text`, and gives the bytes that it stands for.
std::string take_escape(std::string_view& text, char mark) {
  const char letter = text[0];
  const bool is_octal = is_digit(letter);
  if (!is_octal) text.remove_prefix(1);
  if (letter == mark) return {mark};
  if (const auto at = escape_letters.find(letter); at != text.npos) return {escaped_characters[at]};

  const std::size_t length = is_octal ? 3 : letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0;
  const bool is_byte = length < 4;
  const auto code = read_all<std::uint32_t>(text.substr(0, length), is_octal ? 8 : 16);
  if (!code || text.size() < length || (is_byte ? *code > 0xFF : !is_valid_rune(*code))) {
    throw Error{fmt::format("the escape that starts with \\{} is not valid", letter)};
  }
  text.remove_prefix(length);
  return is_byte ? std::string{static_cast<char>(*code)} : to_utf8(*code);
}

std::optional<Value> read_character(std::string_view literal) {
  const auto content = unquote(literal);
  if (content.size() == 1) return std::int64_t{static_cast<unsigned char>(content[0])};
  if (count_runes(content) != 1) return std::nullopt;
  std::string_view rest = content;
  return std::int64_t{take_rune(rest).code};
}

}  // namespace

std::optional<std::int64_t> read_integer(std::string_view text) {
  const auto digits = split_number(text);
  if (!digits) return std::nullopt;
  const int base = digits->base == 10 && digits->text.starts_with('0') ? 8 : digits->base;
  return read_all<std::int64_t>((digits->negative ? "-" : "") + digits->text, base);
}

std::optional<double> read_float(std::string_view text) {
  const auto digits = split_number(text);
  if (!digits) return std::nullopt;
  const bool is_hex = digits->base == 16 && digits->text.find_first_of("pP") != text.npos;
  if (digits->base != 10 && !is_hex) return std::nullopt;
  const auto number =
      read_all<double>(digits->text, is_hex ? std::chars_format::hex : std::chars_format::general);
  return number && digits->negative ? -*number : number;
}

Value read_number(std::string_view text) {
  std::optional<Value> number;
  if (text.starts_with('\'')) {
    number = read_character(text);
  } else if (text.ends_with('i')) {
    number = read_complex(text);
  } else if (const auto integer = read_integer(text)) {
    number = *integer;
  } else if (const auto real = read_float(text); real && text.find_first_of(".eEpP") != text.npos) {
    number = *real;
  }
  if (!number) throw Error{fmt::format("{} is not a number that Go can hold", text)};
  return *number;
}

std::string unquote(std::string_view literal) {
  const char mark = literal[0];
  std::string content;
  for (auto rest = literal.substr(1, literal.size() - 2); !rest.empty();) {
    const auto rune = take_rune(rest);
    if (mark != '`' && rune.code == '\\') {
      content += take_escape(rest, mark);
    } else if (mark != '`' || rune.code != '\r') {
      content += rune.bytes;
    }
  }
  return content;
}

std::string quote(std::string_view text, char mark, bool ascii_only) {
  Text out;
  out += mark;
  while (!text.empty()) {
    const auto rune = take_rune(text);
    const std::uint32_t code = rune.code;
    const char first = rune.bytes[0];
    if (first == mark) {
      out += std::string{'\\', mark};
    } else if (const auto at = escaped_characters.find(first); at != text.npos) {
      out += std::string{'\\', escape_letters[at]};
    } else if (rune.is_broken() || code < ' ' || code == 0x7F) {
      out += fmt::format("\\x{:02x}", static_cast<unsigned char>(first));
    } else if (code < 0x80 || (!ascii_only && is_printable(code))) {
      out += rune.bytes;
    } else {
      out += code < 0x10000 ? fmt::format("\\u{:04x}", code) : fmt::format("\\U{:08x}", code);
    }
  }
  out += mark;
  return out.take();
}

}  // namespace slipway::gotemplate
