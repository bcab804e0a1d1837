#pragma once

#include <optional>
#include <string>

#include "slipway/base/process.hpp"
#include "slipway/cluster/directory.hpp"
#include "slipway/cluster/named_cluster.hpp"
#include "slipway/oci/push.hpp"

namespace slipway::cluster {

/// "localhost:PORT".
std::string registry_name(int port);

/// A running node, as any process of its owner can use it. Calls throw `Error`.
///
/// A loaded image is kept in the node's registry, under "loaded/" and its whole name. containerd is told to
/// look there before it asks the image's own registry, so a pod finds it under any pull policy.
class NodeAccess {
 public:
  /// Throws if the cluster has no node.
  explicit NodeAccess(Directory directory);
  /// Also throws if it is not running.
  static NodeAccess of(const NamedCluster& cluster);
  /// For the supervisor: lets others find the node, and leads containerd to the registry's new port.
  static NodeAccess announce(Directory directory, pid_t init, int registry_port);

  std::string registry() const { return registry_name(registry_port_); }

  /// When this returns, new pods that name `name` run `image`.
  oci::PushReport load(const oci::Image& image, const oci::Reference& name, const Progress& progress,
                       const Deadline& deadline) const;
  /// An image that was loaded before.
  std::optional<oci::Image> find(const oci::Reference& name, const Deadline& deadline) const;

  /// Makes `command` run on the cluster's network, with the cluster's names.
  void put_on_network(Command& command) const;

 private:
  oci::Reference place_of(const oci::Reference& name) const;
  void route(const std::string& host) const;

  Directory directory_;
  pid_t init_ = -1;
  int registry_port_ = 0;
};

}  // namespace slipway::cluster
