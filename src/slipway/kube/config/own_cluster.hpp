#pragma once

#include "slipway/kube/connection.hpp"

namespace slipway::kube {

/// Whether Slipway made the cluster. That shows in the name of its CA, so it takes no request, and holds for
/// every user's kubeconfig and for the clusters of every release.
bool is_own_cluster(const Connection& connection);

/// Whether controller-runtime's envtest made it, which shows in the same way.
bool is_envtest_cluster(const Connection& connection);

}  // namespace slipway::kube
