#pragma once

#include <optional>
#include <string>
#include <vector>

#include "slipway/base/process/process.hpp"
#include "slipway/cluster/node/images/image.hpp"
#include "slipway/cluster/node/images/routes.hpp"
#include "slipway/cluster/state/directory.hpp"
#include "slipway/cluster/state/record.hpp"
#include "slipway/oci/image_archive.hpp"
#include "slipway/oci/registry/push.hpp"

namespace slipway::cluster {

/// A running cluster's registry and network, as any process of its owner can use them. Calls throw `Error`.
///
/// A loaded image is pushed to the registry, where `ImageRoutes` lead containerd, and is then pulled by every
/// node under each of its names. So a pod finds it under any pull policy.
class NodeAccess {
 public:
  using Unpack = std::function<void(const std::vector<std::string>& names, const Deadline&)>;

  /// Throws if the cluster has no node.
  explicit NodeAccess(const Directory& directory);
  /// For the supervisor: lets others find the hub, whose first process is `init`, and leads containerd to the
  /// registry's new port.
  static void announce(const Directory& directory, const Record& record, pid_t init);
  /// What it last wrote.
  static Path announcement_in(const Directory& directory) { return directory.hub().path / "running.json"; }

  std::string registry() const { return routes_.registry(); }
  const ImageRoutes& routes() const { return routes_; }

  /// When this returns, new pods that name `name`, or its repository with any of the image's digests, run the
  /// image. Without a tag it is kept until it is removed. By default the supervisor is asked to `unpack`.
  oci::PushReport load(const oci::ArchivedImage& image, const oci::Reference& name, const Progress& progress,
                       const Deadline& deadline, Unpack unpack = {}) const;
  /// An image that was loaded before.
  std::optional<oci::Image> find(const oci::Reference& name, const Deadline& deadline) const;
  std::vector<NodeImage> list_images(const Deadline& deadline) const;
  /// Takes all of `names` away, or none, and frees what is then unused. Only `force` takes a name that is in
  /// use.
  std::vector<NodeImage> remove_images(const std::vector<oci::Reference>& names, bool force,
                                       const Deadline& deadline) const;

  /// Makes `command` run on the cluster's network, with the cluster's names, and leads crictl and ctr to the
  /// containerd of the first node that runs.
  void put_on_network(Command& command) const;

 private:
  NodeAccess(Directory directory, const Json& running);

  oci::Reference place_of(const oci::Reference& name) const;
  oci::PushReport deliver(const oci::ArchivedImage& image, const oci::Reference& name,
                          const Progress& progress, const Deadline& deadline, const Unpack& unpack) const;

  Directory directory_;
  pid_t init_;
  ImageRoutes routes_;
};

}  // namespace slipway::cluster
