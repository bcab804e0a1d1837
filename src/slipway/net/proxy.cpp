#include "slipway/net/proxy.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "slipway/base/environment.hpp"
#include "slipway/base/text.hpp"

namespace slipway::net {
namespace {

using Address = std::vector<unsigned char>;

std::optional<Address> parse_address(std::string_view text) {
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  const bool v6 = contains(text, ":");
  Address address(v6 ? sizeof(in6_addr) : sizeof(in_addr));
  if (inet_pton(v6 ? AF_INET6 : AF_INET, std::string{text}.c_str(), address.data()) != 1) return std::nullopt;
  return address;
}

/// `range` is "ADDRESS/BITS", or one address.
bool is_in_range(const std::string& host, std::string_view range) {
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

bool is_exempted_by(const Url& url, std::string_view entry) {
  if (entry == "*" || is_in_range(url.host, entry)) return true;
  if (entry.ends_with(":" + url.port)) entry.remove_suffix(url.port.size() + 1);
  if (entry.starts_with("*.")) entry.remove_prefix(1);
  if (entry.empty()) return false;
  if (entry.starts_with('.')) return url.host.ends_with(entry);
  return url.host == entry || url.host.ends_with("." + std::string{entry});
}

std::string either_case(const std::string& name) {
  return env(name).value_or(env(to_lower(name)).value_or(""));
}

}  // namespace

ProxyEnvironment ProxyEnvironment::current() {
  return {either_case("HTTPS_PROXY"), either_case("HTTP_PROXY"), either_case("NO_PROXY")};
}

std::string proxy_for(const Url& url, const ProxyEnvironment& environment) {
  const auto& proxy = url.scheme == "https" ? environment.https_proxy : environment.http_proxy;
  if (proxy.empty()) return {};
  const auto exemptions = "localhost,127.0.0.0/8,::1," + to_lower(environment.no_proxy);
  for (const auto entry : split(exemptions, ',')) {
    if (is_exempted_by(url, trim(entry))) return {};
  }
  return proxy;
}

}  // namespace slipway::net
