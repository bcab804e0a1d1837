#include "slipway/kube/host_port.hpp"

#include <fmt/core.h>

#include "slipway/base/text/text.hpp"
#include "slipway/kube/client.hpp"

namespace slipway::kube {

std::string with_host_port(Client& client, const std::string& url, const std::string& addon,
                           const Deadline& deadline) try {
  if (!url.starts_with("http://") || !url.ends_with(".localhost")) return url;
  const Collection gateways{.resource = builtin::services(),
                            .label_selector = fmt::format("{}={}", gateway_label, addon)};
  for (const auto& service : client.list(gateways, deadline).items) {
    const auto port = parse_integer(text_at(service, {"metadata", "annotations", host_port_annotation}));
    if (port) return fmt::format("{}:{}", url, *port);
  }
  return url;
} catch (const ApiError& error) {
  if (error.code() != 403) throw;
  return url;
}

}  // namespace slipway::kube
