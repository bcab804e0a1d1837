#pragma once

#include <memory>

#include "slipway/function/deploy/deployer.hpp"
#include "slipway/kube/client.hpp"
#include "slipway/kube/pod.hpp"

namespace slipway::function {

/// Whether a URL's host is a name that only a cluster knows: "NAME.NAMESPACE.svc", perhaps with more after
/// it.
bool is_in_cluster(const std::string& url);

/// Forwards a local port to a ready pod behind the Service that such a URL names. Throws `Error`.
kube::PortForward forward_to(const std::shared_ptr<kube::Client>& client, const std::string& url,
                             const Deadline& deadline);

}  // namespace slipway::function
