#pragma once

#include "slipway/apply/input/sources.hpp"
#include "slipway/apply/operations.hpp"
#include "slipway/kube/discovery.hpp"
#include "slipway/testkit/objects.hpp"

// The applier, for callers that have a client and want an exception.
namespace slipway::testkit {

/// They throw `apply::Incomplete` and `Cancelled`.
apply::Report apply_all(kube::Client& client, std::vector<apply::Manifest> manifests,
                        const apply::Options& options);
apply::Report delete_all(kube::Client& client, std::vector<apply::Manifest> manifests,
                         const apply::Options& options);

/// No sources give no manifests.
std::vector<apply::Manifest> load(const std::vector<apply::Source>& sources, const apply::Options& options,
                                  apply::KustomizeFiles kustomize_files = apply::KustomizeFiles::refuse);
/// Gives `place` to those that need a namespace and name none, or whose kind is not known yet.
std::vector<apply::Manifest> placed(std::vector<apply::Manifest> manifests, const std::string& place,
                                    const kube::Discovery& discovery);
std::vector<apply::Manifest> manifests_of(const std::vector<ObjectName>& names);
ObjectName name_in(const apply::Manifest& manifest);

}  // namespace slipway::testkit
