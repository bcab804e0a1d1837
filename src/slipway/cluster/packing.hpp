#pragma once

#include <optional>

#include "slipway/cluster/node/access.hpp"
#include "slipway/oci/pack/pack.hpp"

namespace slipway::cluster {

/// Packs a program on `base`, and loads it into `node` as `tag`, or without a node pushes it. Throws `Error`.
oci::PushReport pack_and_deliver(oci::PackOptions options, const std::optional<oci::Reference>& base,
                                 const oci::Reference& tag, const std::optional<NodeAccess>& node,
                                 const Deadline& deadline);

}  // namespace slipway::cluster
