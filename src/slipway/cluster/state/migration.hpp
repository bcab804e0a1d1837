#pragma once

#include "slipway/cluster/state/directory.hpp"
#include "slipway/sandbox/id_map.hpp"

namespace slipway::cluster {

/// In release 0.1 the one node held the registry. This moves it to the hub, with what is known of its images.
/// It does nothing to a later cluster, and goes on where it was cut short. Throws `Error`.
void move_registry_to_hub(const Directory& directory, const sandbox::IdMap& ids);

}  // namespace slipway::cluster
