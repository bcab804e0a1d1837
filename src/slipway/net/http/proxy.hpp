#pragma once

#include <string>

#include "slipway/net/http/url.hpp"

namespace slipway::net {

struct ProxyEnvironment {
  std::string https_proxy;
  std::string http_proxy;
  /// Comma-separated: "*", addresses, CIDR ranges and domains, each but a range with an optional port.
  std::string no_proxy;

  /// `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY`, or their lower-case forms.
  static ProxyEnvironment current();
};

/// The proxy that Go programs such as kubectl would use for `url`, or "". Loopback is never proxied.
std::string proxy_for(const Url& url, const ProxyEnvironment& environment);

}  // namespace slipway::net
