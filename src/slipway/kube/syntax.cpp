#include "slipway/kube/syntax.hpp"

#include <algorithm>

#include "slipway/base/text/text.hpp"

namespace slipway::kube {
namespace {

constexpr std::string_view digits = "0123456789";
constexpr std::size_t longest_label = 63;
constexpr std::size_t longest_subdomain = 253;

/// Lower-case letters and digits, and between them `inner`.
bool is_word(std::string_view text, std::string_view inner) {
  const std::string plain = "abcdefghijklmnopqrstuvwxyz0123456789";
  return consists_of(text, plain + std::string{inner}) &&
         consists_of(std::string{text.front(), text.back()}, plain);
}

}  // namespace

bool is_dns_label(std::string_view text) {
  return text.size() <= longest_label && is_word(text, "-");
}

bool is_dns_1035_label(std::string_view text) {
  return is_dns_label(text) && !consists_of(text.substr(0, 1), digits);
}

bool is_dns_subdomain(std::string_view text) {
  return !text.empty() && text.size() <= longest_subdomain &&
         std::ranges::all_of(split(text, '.'), [](std::string_view label) { return is_word(label, "-"); });
}

bool is_label_key(std::string_view text) {
  const auto [prefix, rest, has_prefix] = cut(text, "/");
  const auto name = has_prefix ? rest : text;
  return (!has_prefix || is_dns_subdomain(prefix)) && !name.empty() && is_label_value(name);
}

bool is_label_value(std::string_view text) {
  return text.empty() || (text.size() <= longest_label && is_word(to_lower(text), "-_."));
}

bool is_quantity(std::string_view text) {
  const auto without_sign = [](std::string_view rest) {
    return rest.substr(rest.starts_with('+') || rest.starts_with('-') ? 1 : 0);
  };
  text = without_sign(trim(text));
  const auto number = text.substr(0, text.find_first_not_of("0123456789."));
  const auto suffix = text.substr(number.size());
  if (text.empty() || std::ranges::count(number, '.') > 1) return false;
  return is_one_of(suffix,
                   {"", "n", "u", "m", "k", "M", "G", "T", "P", "E", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"}) ||
         (is_one_of(suffix.substr(0, 1), {"e", "E"}) && consists_of(without_sign(suffix.substr(1)), digits));
}

}  // namespace slipway::kube
