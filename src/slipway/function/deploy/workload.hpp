#pragma once

#include "slipway/function/deploy/deployer.hpp"
#include "slipway/function/deploy/merge.hpp"

// How a release gets into an object that may exist already. A workload is a Deployment or a Knative Service.
namespace slipway::function {

/// `metadata` has the labels and annotations.
void merge_metadata(Merge& merge, Json& object, const Release& release, const Json& metadata);

/// Merges `metadata` and the release's pod into the workload's template. Returns the function's container.
/// Throws as `pod_spec_for` does.
Json& merge_template(Merge& merge, Json& workload, const Release& release, Json metadata);

/// Of the pod's spec, and of the function's container.
Merge::Place pod_place();
Merge::Place container_place();

/// Sets a value for which func.yaml has no key, unless there is one.
void set_default(Json& object, JsonPath path, Json value);

}  // namespace slipway::function
