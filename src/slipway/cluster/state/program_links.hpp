#pragma once

#include "slipway/cluster/state/directory.hpp"
#include "slipway/cluster/state/record.hpp"

namespace slipway::cluster {

/// Fills the cluster's bin directory with links to its programs and to a kubectl of the same minor version,
/// and returns it.
Path link_programs(const Directory& directory, const Record& record, const StartOptions& options);

}  // namespace slipway::cluster
