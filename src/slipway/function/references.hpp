#pragma once

#include "slipway/function/deployer.hpp"
#include "slipway/kube/client.hpp"

namespace slipway::function {

/// Throws one `Error` that names each namespace, Secret, ConfigMap, key, claim and service account that the
/// release needs and the cluster lacks. What the user may not read is taken to be there.
void require_references(kube::Client& client, const Release& release, const Deadline& deadline);

}  // namespace slipway::function
