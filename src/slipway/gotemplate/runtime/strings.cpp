#include "slipway/gotemplate/runtime/strings.hpp"

#include <fmt/core.h>

#include <cstring>

#include "slipway/gotemplate/runtime/printing.hpp"

namespace slipway::gotemplate {

std::size_t find_part(std::string_view text, std::string_view part) {
  if (part.empty()) return 0;
  if (text.empty()) return text.npos;
  const auto* found = static_cast<const char*>(memmem(text.data(), text.size(), part.data(), part.size()));
  return found == nullptr ? text.npos : found - text.data();
}

Value as_string(const Value& value) {
  return value.is(Type::string) ? value : to_text(value);
}

List as_strings(const Value& value) {
  List strings;
  for (const auto& item : value.is_list() ? value.items() : Values{&value, 1}) {
    spend();
    if (!item.is_nil()) strings.add(as_string(item));
  }
  return strings;
}

std::string joined(Values strings, std::string_view separator) {
  Text out;
  for (const auto& piece : strings) {
    if (&piece != strings.data()) out += separator;
    out += piece.text();
  }
  return out.take();
}

std::string percent_escaped(std::string_view text, std::string_view kept) {
  Text out;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool is_plain = std::isalnum(byte) != 0 || std::string_view{"-_.~"}.find(letter) != text.npos;
    out += is_plain || kept.find(letter) != text.npos ? std::string{letter} : fmt::format("%{:02X}", byte);
  }
  return out.take();
}

void check_bounds(std::int64_t begin, std::int64_t end, std::size_t size) {
  if (begin < 0 || begin > end || end > static_cast<std::int64_t>(size)) {
    throw Error{fmt::format("[{}:{}] is out of range for a length of {}", begin, end, size)};
  }
}

}  // namespace slipway::gotemplate
