#pragma once

#include "slipway/base/progress.hpp"
#include "slipway/function/deployer.hpp"
#include "slipway/kube/client.hpp"

namespace slipway::function {

/// Throws one `Error` that names each namespace, Secret, ConfigMap, key, claim and service account that the
/// release needs and the cluster lacks. What the user may not read is taken to be there.
///
/// Returns the value for `Release::configuration`.
std::string require_references(kube::Client& client, const Release& release, const Progress& progress,
                               const Deadline& deadline);

}  // namespace slipway::function
