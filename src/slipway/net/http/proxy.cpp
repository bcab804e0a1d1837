#include "slipway/net/http/proxy.hpp"

#include "slipway/base/environment.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/net/socket/address.hpp"

namespace slipway::net {
namespace {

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
  if (proxy.empty() || is_loopback(url.host)) return {};
  const auto exemptions = ".localhost," + to_lower(environment.no_proxy);
  for (const auto entry : split(exemptions, ',')) {
    if (is_exempted_by(url, trim(entry))) return {};
  }
  return proxy;
}

}  // namespace slipway::net
