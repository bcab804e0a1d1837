#include "slipway/cluster/node_options.hpp"

#include <fmt/core.h>

#include "slipway/base/error.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/net/socket/address.hpp"

namespace slipway::cluster {

Mount Mount::parse(std::string_view text) {
  auto paths = text;
  const bool read_only = paths.ends_with(":ro");
  if (read_only || paths.ends_with(":rw")) paths.remove_suffix(3);
  const auto colon = paths.rfind(":/");
  if (colon == std::string_view::npos || colon == 0 || contains(paths.substr(colon + 1), ":")) {
    throw Error{fmt::format("\"{}\" is not a mount", text), "write it like ./data:/data or ./data:/data:ro"};
  }
  return {paths.substr(0, colon), paths.substr(colon + 1), read_only};
}

std::string_view to_string(Protocol protocol) {
  return protocol == Protocol::tcp ? "TCP" : "UDP";
}

PublishedPort PublishedPort::parse(std::string_view text) {
  const auto parts = cut(text, "/");
  auto rest = parts.before;
  const auto take_port = [&] {
    const auto colon = rest.rfind(':');
    const auto number = parse_integer(rest.substr(colon + 1)).value_or(0);
    rest = rest.substr(0, colon == std::string_view::npos ? 0 : colon);
    return number > 0 && number <= UINT16_MAX ? static_cast<int>(number) : 0;
  };
  const auto protocol = parts.found ? to_lower(parts.after) : "tcp";
  PublishedPort port{.node_port = take_port(), .protocol = protocol == "udp" ? Protocol::udp : Protocol::tcp};
  port.host_port = take_port();
  const auto address = net::IpAddress::parse(is_one_of(rest, {"", "localhost"}) ? port.address : rest);
  if (!address || port.host_port == 0 || port.node_port == 0 || !is_one_of(protocol, {"tcp", "udp"})) {
    throw Error{fmt::format("\"{}\" is not a port to publish", text),
                "write it like 8080:30080, 0.0.0.0:8080:30080 or 5353:30053/udp"};
  }
  port.address = address->to_string();
  return port;
}

std::string PublishedPort::to_string() const {
  return fmt::format("{}:{}:{}{}",
                     contains(address, ":") && !address.starts_with('[') ? "[" + address + "]" : address,
                     host_port, node_port, protocol == Protocol::udp ? "/udp" : "");
}

IpFamily parse_ip_family(std::string_view text) {
  const auto word = to_lower(text);
  if (word == "ipv4") return IpFamily::ipv4;
  if (word == "ipv6") return IpFamily::ipv6;
  if (word == "dual") return IpFamily::dual;
  throw Error{fmt::format("\"{}\" is not an IP family", text), "use ipv4, ipv6 or dual"};
}

}  // namespace slipway::cluster
