#pragma once

#include <functional>
#include <vector>

#include "slipway/apply/input/manifest.hpp"
#include "slipway/kube/client.hpp"

// A changed CRD changes, or drops, what the server stores of every instance. So tests and addons change only
// the CRDs that they installed themselves. Calls throw `Error`.
namespace slipway::testkit {

/// Whether Slipway may change a CRD that the cluster has.
using IsOwnCrd = std::function<bool(const Json& live)>;

/// Leaves out each CRD that the cluster already has from someone else, and throws if its spec differs.
std::vector<apply::Manifest> without_foreign_crds(kube::Client& client,
                                                  std::vector<apply::Manifest> manifests,
                                                  const IsOwnCrd& is_own, const Deadline& deadline);

/// Whether no other tool than Slipway has applied the CRD, or has a share in its spec.
bool only_slipway_defines(const Json& crd);

}  // namespace slipway::testkit
