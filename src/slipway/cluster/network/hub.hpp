#pragma once

#include "slipway/cluster/servers/sandboxed.hpp"
#include "slipway/net/socket/forwarder.hpp"

namespace slipway::cluster {

/// The sandbox that is the middle of a cluster's network, and that outlasts every node.
///
/// It routes between the nodes, each of which has a cable to it, and from them to the outside. The control
/// plane and commands on the cluster's network join its network, and the registry and CoreDNS run in it. It
/// has a kube-proxy of its own, so all of those reach Services whichever nodes are up. Calls throw `Error`,
/// and the const ones are thread-safe.
class Hub {
 public:
  /// Its processes join `servers`. All the references must outlive this object.
  Hub(const Directory& directory, const Record& record, const sandbox::IdMap& ids, ServerGroup& servers,
      const HeldProgram& slipway, const Deadline& deadline);

  const ClusterSandbox& sandbox() const { return sandbox_; }
  const SandboxSetup& setup() const { return setup_; }
  net::SocketAddress registry() const;
  static net::SocketAddress api_server();

  /// From then on, the API server has the same port on this loopback as on the host's.
  void load_rules(const Deadline& deadline) const;
  void launch_registry();
  /// kube-proxy insists on a Node, and is given the one that `node_name` returns at each of its starts.
  void launch_proxy(const std::function<std::string()>& node_name);

  /// Gives a node's new sandbox its addresses and its cable.
  void plug_in(const sandbox::Sandbox& node, int slot) const;
  void connect(int slot) const;
  void disconnect(int slot) const;
  void unplug(int slot) const;

  /// A way from the host's ports to `target`. To NetworkPolicies, what takes it comes from outside the
  /// cluster.
  net::Forwarder::Route route_from_outside(net::SocketAddress target) const;

 private:
  void set_up_network() const;

  const Directory& directory_;
  const Record& record_;
  const Network& network_;
  ServerGroup& servers_;
  const SandboxSetup setup_;
  ClusterSandbox sandbox_;
};

/// For a sandbox that routes. A new network inherits some of these from the host.
StringMap router_sysctls(const Record& record);

}  // namespace slipway::cluster
