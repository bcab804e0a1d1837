#pragma once

#include <vector>

#include "slipway/apply/input/manifest.hpp"
#include "slipway/testkit/addon.hpp"

// What the addon "knative" adds to Knative's own manifests, wherever those come from. Calls throw `Error`.
namespace slipway::testkit {

/// On a node of Slipway's, gives Serving a gateway, unless its manifests name one, and the domain
/// `localhost`.
void add_knative_gateway(std::vector<apply::Manifest>& manifests, const AddonContext& context);

/// The default Broker, if the manifests have its controller. Only a ready Eventing admits it.
std::vector<apply::Manifest> knative_broker_for(const std::vector<apply::Manifest>& manifests);

}  // namespace slipway::testkit
