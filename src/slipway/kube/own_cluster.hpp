#pragma once

#include "slipway/kube/client.hpp"

namespace slipway::kube {

/// Whether Slipway made the cluster. That shows in the name of its CA, so it takes no request, and holds for
/// every user's kubeconfig and for the clusters of every release.
bool is_own_cluster(const Connection& connection);

/// True only if the cluster says so. A user who may not list nodes gets false.
bool has_no_nodes(Client& client, const Deadline& deadline);

}  // namespace slipway::kube
