#pragma once

#include "slipway/base/progress.hpp"
#include "slipway/cluster/state/directory.hpp"
#include "slipway/sandbox/sandbox.hpp"

namespace slipway::cluster {

/// Starts a program in a running node, as its root and with these standard streams. It is killed when the
/// result goes. `ctr` and `crictl` are the components, and are led to that node's containerd. Throws `Error`.
sandbox::InnerProcess spawn_in_node(const Directory& cluster, const std::string& node,
                                    std::vector<std::string> words, std::map<int, int> streams,
                                    const Progress& progress, const Deadline& deadline);

}  // namespace slipway::cluster
