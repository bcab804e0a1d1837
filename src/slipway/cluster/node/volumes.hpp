#pragma once

#include <functional>
#include <memory>

#include "slipway/cluster/options.hpp"
#include "slipway/cluster/state/node_record.hpp"
#include "slipway/controller/controller.hpp"
#include "slipway/sandbox/sandbox.hpp"

// Volumes are directories of a node. All of it throws `Error`.
namespace slipway::cluster {

struct VolumeHost {
  std::string name;
  /// Null unless the node runs.
  std::shared_ptr<const sandbox::Sandbox> sandbox;
};

/// Gives each claim a directory, which goes again with it, for the life of this object.
class VolumeProvisioner {
 public:
  using Hosts = std::function<std::vector<VolumeHost>()>;

  /// `client` must outlive this object.
  VolumeProvisioner(kube::Client& client, const Hosts& hosts, const Progress& progress);

 private:
  controller::Controller claims_;
  controller::Controller volumes_;
};

/// With several nodes, the class "standard" binds a claim when its pod is scheduled, and with one at once. A
/// new cluster gets that class. Volumes of release 0.1, which name no node, are tied to the first.
void fit_storage_to(const std::vector<NodeRecord>& nodes, const SystemOptions& system, kube::Client& client,
                    bool is_new, const Deadline& deadline);

/// Slipway's own.
std::vector<Json> volumes_on(const NodeRecord& node, kube::Client& client, const Deadline& deadline);
/// Deletes them although they are bound, so that their claims say `Lost`.
void lose_volumes_on(const NodeRecord& node, kube::Client& client, const Deadline& deadline);
/// Whether it is only waiting to be deleted.
bool is_discarded(const Json& volume);

/// For a node that is made from a snapshot of release 0.1, which has volumes but not their files.
void make_volume_directories(const NodeRecord& node, kube::Client& client, const sandbox::Sandbox& sandbox,
                             const Deadline& deadline);

}  // namespace slipway::cluster
