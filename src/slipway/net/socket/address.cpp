#include "slipway/net/socket/address.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "slipway/base/error.hpp"
#include "slipway/base/fs/files.hpp"
#include "slipway/base/text/text.hpp"

namespace slipway::net {
namespace {

void set_bit(std::string& bytes, int bit, bool value) {
  const int mask = 0x80 >> (bit % 8);
  auto& byte = bytes.at(bit / 8);
  byte = static_cast<char>(value ? byte | mask : byte & ~mask);
}

}  // namespace

std::optional<IpAddress> IpAddress::parse(std::string_view text) {
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  if (text.find('\0') != std::string_view::npos) return std::nullopt;  // inet_pton would stop there
  IpAddress address{std::string(contains(text, ":") ? sizeof(in6_addr) : sizeof(in_addr), '\0')};
  if (inet_pton(address.family(), std::string{text}.c_str(), address.bytes_.data()) != 1) return std::nullopt;
  return address;
}

IpAddress IpAddress::of(std::string_view text) {
  if (auto address = parse(text)) return std::move(*address);
  throw Error{fmt::format("\"{}\" is not an IP address", text)};
}

std::string IpAddress::to_string() const {
  std::array<char, INET6_ADDRSTRLEN> text{};
  return inet_ntop(family(), bytes_.data(), text.data(), text.size());
}

std::optional<IpRange> IpRange::parse(std::string_view text) {
  const auto parts = cut(text, "/");
  const auto address = IpAddress::parse(parts.before);
  if (!address) return std::nullopt;
  const auto bits = parts.found ? parse_integer(parts.after).value_or(-1) : address->bits();
  if (bits < 0 || bits > address->bits()) return std::nullopt;
  return around(*address, static_cast<int>(bits));
}

IpRange IpRange::of(std::string_view text) {
  if (auto range = parse(text)) return std::move(*range);
  throw Error{fmt::format("\"{}\" is not a range of addresses", text), "write it like 10.244.0.0/16"};
}

IpRange IpRange::around(IpAddress address, int bits) {
  for (int bit = bits; bit < address.bits(); ++bit) set_bit(address.bytes_, bit, false);
  return {std::move(address), bits};
}

bool IpRange::contains(const IpAddress& address) const {
  return around(address, bits).first == first;
}

IpRange IpRange::part(std::uint32_t index, int part_bits) const {
  IpRange range{first, part_bits};
  for (int bit = part_bits - 1; bit >= bits; --bit, index /= 2)
    set_bit(range.first.bytes_, bit, index % 2 == 1);
  return range;
}

std::string IpRange::to_string() const {
  return fmt::format("{}/{}", first.to_string(), bits);
}

std::string SocketAddress::bytes() const {
  const auto filled = [this](auto place, auto host) {
    address.bytes().copy(reinterpret_cast<char*>(&(place.*host)), sizeof(place.*host));
    return std::string{reinterpret_cast<const char*>(&place), sizeof place};
  };
  const auto number = htons(static_cast<std::uint16_t>(port));
  return address.version() == IpVersion::v4
             ? filled(sockaddr_in{.sin_family = AF_INET, .sin_port = number}, &sockaddr_in::sin_addr)
             : filled(sockaddr_in6{.sin6_family = AF_INET6, .sin6_port = number}, &sockaddr_in6::sin6_addr);
}

std::string SocketAddress::to_string() const {
  return address.version() == IpVersion::v4 ? fmt::format("{}:{}", address.to_string(), port)
                                            : fmt::format("[{}]:{}", address.to_string(), port);
}

bool is_in_range(std::string_view host, std::string_view range) {
  const auto address = IpAddress::parse(host);
  const auto network = IpRange::parse(range);
  return address && network && network->contains(*address);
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
