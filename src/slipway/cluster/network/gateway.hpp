#pragma once

#include "slipway/cluster/network/hub.hpp"
#include "slipway/cluster/network/registry_traffic.hpp"
#include "slipway/net/socket/sockets.hpp"

namespace slipway::cluster {

/// The ways between a cluster's network and the host's, for the life of this object.
///
/// The API server's and the registry's ports of the host's loopback lead to the same ports of the hub's, so
/// one kubeconfig and one image name serve both sides. The registry has no passwords, and answers our own
/// user alone. In the other direction, the API server asks here for a way to each webhook that is named by
/// URL, and pods for one to the API servers of the network's other clusters. Nodes reach the mirrors on the
/// host's loopback at the registry's address.
class Gateway {
 public:
  /// The ports are listening already. The references must outlive this object.
  Gateway(const Directory& directory, const Record& record, const Hub& hub, net::Forwarder& forwarder,
          std::vector<Fd> api, Fd registry);

  RegistryTraffic& registry_traffic() { return traffic_; }
  /// Serves the registry's port on a sandbox's own loopback. That way every push is seen.
  std::unique_ptr<net::Acceptor> offer_registry_in(const sandbox::Sandbox& sandbox);

 private:
  RegistryTraffic traffic_;
  const net::SocketAddress registry_place_;
  std::vector<net::Forwarder::Port> forwarded_;
  std::unique_ptr<net::Acceptor> registry_inside_;
  net::Acceptor registry_;
  net::Acceptor webhooks_;
  std::list<net::Acceptor> peers_;
};

}  // namespace slipway::cluster
