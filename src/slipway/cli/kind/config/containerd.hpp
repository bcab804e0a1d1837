#pragma once

#include "slipway/cli/kind/config/remarks.hpp"
#include "slipway/cluster/options.hpp"

namespace slipway::cli {

/// One of kind's `containerdConfigPatches`, which is a text in TOML.
void read_containerd_patch(const Setting& patch, cluster::SystemOptions& system, Remarks& remarks);

}  // namespace slipway::cli
