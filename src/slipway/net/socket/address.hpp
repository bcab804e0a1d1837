#pragma once

#include <sys/socket.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace slipway::net {

enum class IpVersion : std::uint8_t { v4, v6 };

class IpAddress {
 public:
  /// An IPv6 address may stand in brackets, as in a URL.
  static std::optional<IpAddress> parse(std::string_view text);
  /// For one that is known to be well formed. Throws `Error`.
  static IpAddress of(std::string_view text);

  IpVersion version() const { return bytes_.size() == 4 ? IpVersion::v4 : IpVersion::v6; }
  /// `AF_INET` or `AF_INET6`.
  int family() const { return version() == IpVersion::v4 ? AF_INET : AF_INET6; }
  int bits() const { return 8 * static_cast<int>(bytes_.size()); }
  /// In the network's order.
  const std::string& bytes() const { return bytes_; }
  std::string to_string() const;

  auto operator<=>(const IpAddress&) const = default;

 private:
  friend struct IpRange;

  explicit IpAddress(std::string bytes) : bytes_{std::move(bytes)} {}

  std::string bytes_;
};

struct IpRange {
  /// "ADDRESS/BITS", or one address. What follows those bits is dropped.
  static std::optional<IpRange> parse(std::string_view text);
  /// For one that is known to be well formed. Throws `Error`.
  static IpRange of(std::string_view text);
  /// The range of that size in which `address` lies.
  static IpRange around(IpAddress address, int bits);

  IpVersion version() const { return first.version(); }
  bool contains(const IpAddress& address) const;
  bool overlaps(const IpRange& other) const { return contains(other.first) || other.contains(first); }
  /// One of the equal parts that have a prefix of `part_bits`, counted from 0.
  IpRange part(std::uint32_t index, int part_bits) const;
  IpAddress address(std::uint32_t index) const { return part(index, first.bits()).first; }
  std::string to_string() const;

  bool operator==(const IpRange&) const = default;

  IpAddress first;
  int bits = 0;
};

struct SocketAddress {
  IpAddress address;
  int port = 0;

  /// As bind(2) and connect(2) take it.
  std::string bytes() const;
  /// "127.0.0.1:80", "[::1]:80".
  std::string to_string() const;
};

// `host` is as in a URL: a name, or an address.

/// `range` is "ADDRESS/BITS", or one address. A name is in no range.
bool is_in_range(std::string_view host, std::string_view range);
bool is_loopback(std::string_view host);

/// Whether this process's network has one for IPv4.
bool has_default_route();

}  // namespace slipway::net
