#pragma once

#include "slipway/controller/controller.hpp"
#include "slipway/sandbox/sandbox.hpp"

namespace slipway::cluster {

constexpr auto volume_provisioner = "slipway.dev/directory";

/// For a node that is made from a snapshot, which has volumes but not their files.
void make_volume_directories(kube::Client& client, const sandbox::Sandbox& sandbox, const Deadline& deadline);

/// What a cloud would do for a node, for the life of this object: each claim gets a directory, which goes
/// again with it, and each LoadBalancer Service gets its cluster address.
class NodeControllers {
 public:
  /// Both must outlive this object.
  NodeControllers(kube::Client& client, const sandbox::Sandbox& sandbox, const Progress& progress);

 private:
  controller::Controller claims_;
  controller::Controller volumes_;
  controller::Controller load_balancers_;
};

}  // namespace slipway::cluster
