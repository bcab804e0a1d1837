#pragma once

#include "slipway/cluster/network/registry_traffic.hpp"
#include "slipway/cluster/state/directory.hpp"
#include "slipway/net/socket/relay.hpp"
#include "slipway/net/socket/sockets.hpp"
#include "slipway/sandbox/sandbox.hpp"

namespace slipway::cluster {

/// The ways between a node's network and the host's, for the life of this object.
///
/// The API server's and the registry's ports of the host's loopback lead to the same ports inside, so one
/// kubeconfig and one image name serve both sides. The registry has no passwords, and answers our own user
/// alone. In the other direction, the API server asks here for a way to each webhook that is named by URL.
///
/// The registry's port on the node's own loopback is served here as well, so that every push is seen.
class Gateway {
 public:
  /// Both ports are listening already. `sandbox` must outlive this object.
  Gateway(const Directory& directory, const sandbox::Sandbox& sandbox, const std::string& pod_range,
          net::ReservedPort api, net::ReservedPort registry);

  RegistryTraffic& registry_traffic() { return traffic_; }

 private:
  RegistryTraffic traffic_;
  net::Acceptor api_;
  net::Acceptor registry_inside_;
  net::Acceptor registry_;
  net::Acceptor webhooks_;
  net::Acceptor runtime_;
};

}  // namespace slipway::cluster
