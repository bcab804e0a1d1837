#pragma once

#include <optional>

#include "slipway/cluster/node/access.hpp"
#include "slipway/oci/pack/pack.hpp"

namespace slipway::cluster {

/// Throws an `Error` about `name` if the image is for another architecture.
void require_for_node(const oci::Image& image, const std::string& name);

/// Whether `name` is in the registry of one of this user's clusters.
bool is_in_a_cluster(const oci::Reference& name);

/// Packs a program on `base`, and loads it into `node` as `tag`, or without a node pushes it. Throws `Error`.
oci::PushReport pack_and_deliver(const oci::PackOptions& options, const std::optional<oci::Reference>& base,
                                 const oci::Reference& tag, const std::optional<NodeAccess>& node,
                                 const Deadline& deadline);

/// Only packs it, as suits a node or a registry. The base comes from the node, else from the local store,
/// else from its registry.
oci::Image pack_for(const std::optional<NodeAccess>& node, oci::PackOptions options,
                    const std::optional<oci::Reference>& base, const Deadline& deadline);

}  // namespace slipway::cluster
