#pragma once

#include <string_view>

// `host` is as in a URL: a name, or an address, which for IPv6 may stand in brackets.
namespace slipway::net {

/// `range` is "ADDRESS/BITS", or one address. A name is in no range.
bool is_in_range(std::string_view host, std::string_view range);
bool is_loopback(std::string_view host);

/// Whether this process's network has one for IPv4.
bool has_default_route();

}  // namespace slipway::net
