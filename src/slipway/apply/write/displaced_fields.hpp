#pragma once

#include <vector>

#include "slipway/apply/write/takeover.hpp"
#include "slipway/kube/object_ref.hpp"

namespace slipway::apply {

/// The fields of `live` that cannot stay beside what `manifest` says, and that server-side apply would leave
/// because they are not ours alone. Mostly the server filled them in, as it does a Deployment's
/// `rollingUpdate`.
std::vector<FieldPath> displaced_fields(const kube::ObjectRef& ref, const Json& live, const Json& manifest,
                                        const Takeover& owners);

}  // namespace slipway::apply
