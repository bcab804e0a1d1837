#pragma once

#include "slipway/function/deploy/deployer.hpp"
#include "slipway/kube/client.hpp"
#include "slipway/kube/local_registry.hpp"
#include "slipway/oci/image.hpp"

namespace slipway::function {

/// What a cluster is like, as far as it matters to a function and the user may know it.
struct ClusterFeatures {
  std::optional<kube::LocalRegistry> registry;
  /// Of its Linux nodes.
  std::vector<oci::Platform> platforms;
  bool has_knative = false;
  bool has_operator = false;
  bool has_dapr = false;
  bool is_openshift = false;

  /// Asks everything at once. Throws `Error`.
  static ClusterFeatures of(kube::Client& client, const Deadline& deadline);

  bool is_slipways_node() const { return registry && registry->is_slipways; }
  /// Adds the labels and annotations by which Dapr and OpenShift know a function.
  void decorate(Release& release) const;
};

}  // namespace slipway::function
