#pragma once

#include <string>

#include "slipway/kube/client.hpp"
#include "slipway/kube/discovery.hpp"

namespace slipway::apply {

/// Does the namespace controller's work for a namespace that is being deleted: it deletes the content and,
/// only if all of it is provably gone, lets the namespace go. Otherwise that content would return with the
/// name. This takes a tenth of the controller's five seconds, and works where no controller runs.
///
/// It does nothing once a controller has begun, and stops at a refusal. Throws what the transport throws.
void sweep_namespace(kube::Client& client, const kube::Discovery& discovery, const std::string& name,
                     const Deadline& deadline);

}  // namespace slipway::apply
