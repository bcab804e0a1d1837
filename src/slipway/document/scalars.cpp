#include "slipway/document/scalars.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "slipway/base/error.hpp"
#include "slipway/base/text/encoding.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/base/text/unicode.hpp"

namespace slipway::document {
namespace {

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

/// Removes a leading sign, and returns whether it was a minus.
bool take_sign(std::string_view& text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  return negative;
}

/// Go's integer syntax: "0x1F", "0o17", "017", "0b11", "42".
std::optional<Json> parse_go_integer(std::string_view text) {
  const bool has_sign = text.starts_with('-') || text.starts_with('+');
  bool negative = take_sign(text);
  int base = text.size() > 1 && text[0] == '0' ? 8 : 10;
  if (const auto prefix = to_lower(text.substr(0, 2)); is_one_of(prefix, {"0x", "0o", "0b"})) {
    const bool sign_may_follow = !has_sign && text.starts_with("0b");  // Go's YAML reads "0b-11" as -3
    if (prefix == "0x") base = 16;
    if (prefix == "0b") base = 2;
    text.remove_prefix(2);
    if (sign_may_follow) negative = take_sign(text);
  }

  std::uint64_t magnitude = 0;
  const auto [end, problem] = std::from_chars(text.begin(), text.end(), magnitude, base);
  if (problem != std::errc{} || end != text.end()) return std::nullopt;
  constexpr std::uint64_t largest = std::numeric_limits<std::int64_t>::max();
  if (magnitude <= largest + (negative ? 1 : 0)) {
    return Json(static_cast<std::int64_t>(negative ? 0 - magnitude : magnitude));
  }
  return has_sign ? std::nullopt : std::optional{Json(static_cast<double>(magnitude))};
}

std::optional<double> parse_double(std::string_view text) {
  const bool negative = take_sign(text);
  if (text.empty() || (!is_digit(text[0]) && text[0] != '.')) return std::nullopt;
  double number = 0;
  const auto [end, problem] = std::from_chars(text.begin(), text.end(), number);
  const bool underflows = problem == std::errc::result_out_of_range && contains(text, "-");
  if (end != text.end() || (problem != std::errc{} && !underflows)) return std::nullopt;
  return negative ? -number : number;
}

bool underscores_separate_digits(std::string_view text) {
  for (auto at = text.find('_'); at != std::string_view::npos; at = text.find('_', at + 1)) {
    if (at == 0 || at + 1 == text.size() || !is_digit(text[at - 1]) || !is_digit(text[at + 1])) return false;
  }
  return true;
}

std::optional<Json> resolve_number(std::string_view text) {
  constexpr auto infinity = std::numeric_limits<double>::infinity();
  if (is_one_of(text, {".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF"})) return Json(infinity);
  if (is_one_of(text, {"-.inf", "-.Inf", "-.INF"})) return Json(-infinity);
  if (is_one_of(text, {".nan", ".NaN", ".NAN"})) return Json(std::numeric_limits<double>::quiet_NaN());
  if (text.starts_with('.') && !underscores_separate_digits(text)) return std::nullopt;

  std::string plain{text};
  std::erase(plain, '_');
  if (auto integer = parse_go_integer(plain)) return integer;
  if (const auto number = parse_double(plain)) return Json(*number);
  return std::nullopt;
}

Json decode_binary(std::string_view text) {
  const auto bytes = from_base64(text);
  if (!bytes) throw Error{"this !!binary value is not base64"};
  if (valid_utf8_prefix(*bytes) != bytes->size()) {
    throw Error{"this !!binary value is not UTF-8, so JSON cannot carry it",
                "drop the tag and use a field that takes base64, such as binaryData"};
  }
  return Json(*bytes);
}

}  // namespace

Json resolve_plain(std::string_view text) {
  if (is_one_of(text, {"", "~", "null", "Null", "NULL"})) return nullptr;
  if (is_one_of(text, {"y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "true", "True", "TRUE"})) return true;
  if (is_one_of(text, {"n", "N", "no", "No", "NO", "off", "Off", "OFF", "false", "False", "FALSE"})) {
    return false;
  }
  if (is_digit(text[0]) || text[0] == '+' || text[0] == '-' || text[0] == '.') {
    if (auto number = resolve_number(text)) return std::move(*number);
  }
  return Json(text);
}

Json resolve_tagged(std::string_view tag, std::string_view text) {
  constexpr std::string_view standard = "tag:yaml.org,2002:";
  const auto type = tag.starts_with(standard) ? tag.substr(standard.size()) : "str";
  if (type == "binary") return decode_binary(text);
  if (!is_one_of(type, {"null", "bool", "int", "float"})) return Json(text);

  auto value = resolve_plain(text);
  if (type == "float" && value.is_int64()) value = static_cast<double>(value.get_int64());
  const bool fits = (type == "null" && value.is_null()) || (type == "bool" && value.is_bool()) ||
                    (type == "int" && value.is_int64()) || (type == "float" && value.is_double());
  if (!fits) throw Error{fmt::format("this value is no !!{}", type)};
  return value;
}

std::optional<Json> parse_decimal(std::string_view text) {
  if (const auto integer = parse_integer(text)) return Json(*integer);
  if (const auto number = parse_double(text)) return Json(*number);
  return std::nullopt;
}

Json narrowed(double number) {
  if (number != std::trunc(number) || std::abs(number) > 1e19) return number;
  // Go prints the shortest digits that identify the double and pads them with zeros.
  std::array<char, 32> buffer{};
  const auto* end = std::to_chars(buffer.begin(), buffer.end(), number, std::chars_format::scientific).ptr;
  const auto scientific = cut({buffer.data(), end}, "e+");
  std::string digits{scientific.before};
  std::erase(digits, '.');
  digits.resize(parse_integer(scientific.after).value_or(0) + (std::signbit(number) ? 2 : 1), '0');
  const auto integer = parse_integer(digits);
  return integer ? Json(*integer) : Json(number);
}

std::string key_text(const Json& scalar) {
  if (scalar.is_string()) return std::string{scalar.get_string()};
  if (!scalar.is_double()) return to_json(scalar);

  // Go's shortest %g of a 32-bit float.
  const auto number = static_cast<float>(scalar.get_double());
  if (std::isnan(number)) return ".nan";
  if (std::isinf(number)) return number > 0 ? ".inf" : "-.inf";
  const bool fixed = number == 0 || (std::abs(number) >= 1e-4F && std::abs(number) < 1e6F);
  std::array<char, 64> buffer{};
  const auto format = fixed ? std::chars_format::fixed : std::chars_format::scientific;
  return {buffer.data(), std::to_chars(buffer.begin(), buffer.end(), number, format).ptr};
}

}  // namespace slipway::document
