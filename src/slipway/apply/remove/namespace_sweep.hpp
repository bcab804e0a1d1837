#pragma once

#include <string>
#include <vector>

#include "slipway/kube/client.hpp"
#include "slipway/kube/discovery.hpp"

namespace slipway::apply {

/// False only for a cluster of Slipway's or envtest's on which no controller manager runs. Anywhere else a
/// namespace is the controller's to finalize, however slow that is.
bool expects_namespace_controller(kube::Client& client, const Deadline& deadline);

/// Each collection that deleting the namespace empties, for its metadata.
std::vector<kube::Collection> collections_in(const kube::Discovery& discovery, const std::string& name);

/// Deletes the content of a namespace that is being deleted, and returns whether all of it is provably gone.
/// Throws what the transport throws.
bool empty_namespace(kube::Client& client, const kube::Discovery& discovery, const std::string& name,
                     const Deadline& deadline);

/// Does the namespace controller's work where there is none: it empties a namespace that is being deleted
/// and, only if that succeeds, lets it go. Otherwise the content would return with the name.
///
/// It does nothing once a controller has begun, and stops at a refusal. Throws what the transport throws.
void sweep_namespace(kube::Client& client, const kube::Discovery& discovery, const std::string& name,
                     const Deadline& deadline);

}  // namespace slipway::apply
