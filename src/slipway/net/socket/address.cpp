#include "slipway/net/socket/address.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "slipway/base/fs/files.hpp"
#include "slipway/base/text/text.hpp"

namespace slipway::net {
namespace {

using Address = std::vector<unsigned char>;

std::optional<Address> parse_address(std::string_view text) {
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  if (text.find('\0') != std::string_view::npos) return std::nullopt;  // inet_pton would stop there
  const bool v6 = contains(text, ":");
  Address address(v6 ? sizeof(in6_addr) : sizeof(in_addr));
  if (inet_pton(v6 ? AF_INET6 : AF_INET, std::string{text}.c_str(), address.data()) != 1) return std::nullopt;
  return address;
}

}  // namespace

bool is_in_range(std::string_view host, std::string_view range) {
  const auto parts = cut(range, "/");
  const auto address = parse_address(host);
  const auto network = parse_address(parts.before);
  if (!address || !network || address->size() != network->size()) return false;
  const auto all_bits = 8 * std::ssize(*address);
  const auto bits = std::min(parse_integer(parts.after).value_or(all_bits), all_bits);
  for (int bit = 0; bit < bits; ++bit) {
    if ((((*address)[bit / 8] ^ (*network)[bit / 8]) & (0x80 >> (bit % 8))) != 0) return false;
  }
  return true;
}

bool is_loopback(std::string_view host) {
  return to_lower(host) == "localhost" || is_in_range(host, "127.0.0.0/8") || is_in_range(host, "::1");
}

bool has_default_route() {
  const auto table = read_file("/proc/net/route");
  return std::ranges::any_of(
      split(table, '\n'), [](std::string_view row) { return cut(row, "\t").after.starts_with("00000000"); });
}

}  // namespace slipway::net
