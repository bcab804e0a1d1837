#pragma once

#include "slipway/cli/kind/config/remarks.hpp"
#include "slipway/cluster/node_options.hpp"

// kubeadm's documents that are about one node.
namespace slipway::cli {

/// An InitConfiguration or a JoinConfiguration.
void read_registration(const Setting& patch, cluster::NodeOptions& node, Remarks& remarks);
void read_kubelet_settings(const Setting& patch, cluster::NodeOptions& node, Remarks& remarks);

}  // namespace slipway::cli
