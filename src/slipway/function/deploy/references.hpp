#pragma once

#include "slipway/base/progress.hpp"
#include "slipway/function/deploy/deployer.hpp"
#include "slipway/kube/client.hpp"

namespace slipway::function {

/// Throws one `Error` that names each namespace, Secret, ConfigMap, key, claim, service account and Broker
/// that the release needs and the cluster lacks. What the user may not read is taken to be there.
///
/// Returns the value for `Release::configuration`.
std::string require_references(kube::Client& client, const Release& release, const Progress& progress,
                               const Deadline& deadline);

/// The release, with a `configuration` that also covers the Secrets and ConfigMaps that others gave to the
/// pods of `workload`. Those may be missing.
Release with_live_references(kube::Client& client, Release release, Json workload, const Progress& progress,
                             const Deadline& deadline);

}  // namespace slipway::function
