#pragma once

#include <memory>

#include "slipway/cluster/network/firewall/firewall.hpp"
#include "slipway/cluster/network/gateway.hpp"
#include "slipway/cluster/node/config.hpp"
#include "slipway/cluster/node/images/supply.hpp"
#include "slipway/cluster/node/node_object.hpp"
#include "slipway/cluster/resolution.hpp"
#include "slipway/cluster/servers/steps.hpp"
#include "slipway/sandbox/cgroup/delegation.hpp"

namespace slipway::cluster {

/// What a node needs of its cluster. All of it outlives every node.
struct NodeContext {
  const Directory& directory;
  /// Its list of nodes is that of the cluster's start.
  const Record& record;
  const sandbox::IdMap& ids;
  const HeldProgram& slipway;
  /// Without them, pods have no limits.
  const sandbox::Delegation* cgroups;
  const Hub& hub;
  Gateway& gateway;
  /// As an administrator.
  kube::Client& client;
  PodFirewall& firewall;
  ImageSupply& images;
};

/// One boot of a node: a sandbox with containerd, the kubelet and kube-proxy.
class Node {
 public:
  /// Makes the sandbox and plugs it into the hub. Its processes join `servers`, and all the references must
  /// outlive this object. `origin` is the cluster's if the node starts with it, and else `stored`. Throws
  /// `Error`.
  Node(const NodeContext& context, const NodeRecord& record, Origin origin, ServerGroup& servers,
       const Deadline& deadline);
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  ~Node();

  /// They may begin before the API server does, and end when a pod can run.
  std::vector<Step> steps(const Progress& progress);

  std::shared_ptr<const ClusterSandbox> sandbox() const { return sandbox_; }

 private:
  using Action = std::function<void(const Deadline&)>;

  Action launching(const std::string& program);
  Action awaiting(net::SocketAddress place) const;

  void restore_files(const Deadline& deadline);
  void recall_past(const Deadline& deadline) const;
  void take_images(const Progress& progress, const Deadline& deadline) const;

  const NodeContext& context_;
  const NodeRecord& record_;
  const Origin origin_;
  ServerGroup& servers_;
  const NodeObject object_{context_.client, record_};
  const NodeConfiguration configuration_;
  std::shared_ptr<const ClusterSandbox> sandbox_;
  bool lacks_volume_files_ = false;
  std::unique_ptr<net::Acceptor> registry_;
  std::unique_ptr<net::Acceptor> cni_;
};

}  // namespace slipway::cluster
