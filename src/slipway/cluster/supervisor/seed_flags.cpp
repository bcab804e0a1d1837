#include "slipway/cluster/supervisor/seed_flags.hpp"

#include <algorithm>

#include "slipway/base/text/text.hpp"

namespace slipway::cluster {
namespace {

bool shapes_seed(std::string_view name) {
  return is_one_of(name, {"emulated-version", "feature-gates", "runtime-config", "service-cluster-ip-range",
                          "service-node-port-range"});
}

/// These are about who may ask, how requests are served, and what is logged.
bool leaves_seed_alone(std::string_view name) {
  constexpr std::array families{
      "audit-", "authentication-", "authorization-", "default-",         "kubelet-",  "log",  "max-",
      "oidc-",  "proxy-client-",   "requestheader-", "service-account-", "shutdown-", "tls-", "watch-cache"};
  return std::ranges::any_of(families, [&](const char* family) { return name.starts_with(family); }) ||
         is_one_of(name, {"admission-control-config-file",
                          "advertise-address",
                          "allow-privileged",
                          "anonymous-auth",
                          "api-audiences",
                          "bind-address",
                          "cert-dir",
                          "client-ca-file",
                          "contention-profiling",
                          "cors-allowed-origins",
                          "delete-collection-workers",
                          "disable-admission-plugins",
                          "enable-admission-plugins",
                          "enable-aggregator-routing",
                          "enable-bootstrap-token-auth",
                          "enable-garbage-collector",
                          "endpoint-reconciler-type",
                          "etcd-compaction-interval",
                          "etcd-servers",
                          "event-ttl",
                          "external-hostname",
                          "goaway-chance",
                          "min-request-timeout",
                          "profiling",
                          "request-timeout",
                          "secure-port",
                          "token-auth-file",
                          "v",
                          "vmodule"});
}

}  // namespace

std::optional<std::vector<std::string>> flags_for_seed(std::span<const std::string> flags) {
  std::vector<std::string> shaping;
  for (const auto& flag : flags) {
    const auto name = cut(cut(flag, "=").before, "--").after;
    if (shapes_seed(name)) {
      shaping.push_back(flag);
    } else if (!leaves_seed_alone(name)) {
      return std::nullopt;
    }
  }
  return shaping;
}

}  // namespace slipway::cluster
