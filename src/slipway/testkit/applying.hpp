#pragma once

#include "slipway/apply/operations.hpp"
#include "slipway/apply/sources.hpp"
#include "slipway/testkit/objects.hpp"

// The applier, for callers that have a client and want an exception.
namespace slipway::testkit {

/// They throw `apply::Incomplete` and `Cancelled`.
apply::Report checked(apply::Report report);
apply::Report apply_all(kube::Client& client, std::vector<apply::Manifest> manifests,
                        const apply::Options& options);
apply::Report delete_all(kube::Client& client, std::vector<apply::Manifest> manifests,
                         const apply::Options& options);

/// No sources give no manifests.
std::vector<apply::Manifest> load(const std::vector<apply::Source>& sources, const apply::Options& options);
std::vector<apply::Manifest> manifests_of(const std::vector<ObjectName>& names);
ObjectName name_in(const apply::Manifest& manifest);

}  // namespace slipway::testkit
