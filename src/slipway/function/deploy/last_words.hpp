#pragma once

#include <string>

#include "slipway/document/json.hpp"
#include "slipway/kube/pod.hpp"

namespace slipway::function {

// The kubelet knows a container's runs only as "current" and "previous", and goes by its own status, which
// may be ahead of the API server's. Each `status` here is the API server's, of the function's container.

/// Whether the last run that has ended is the kubelet's previous one by now.
bool last_end_is_previous(const kube::Pod& pod, const Json& status);

/// The last lines of that run, or of the first if none has ended. Empty if they cannot be read.
std::string last_words(const kube::Pod& pod, const Json& status);

/// The last lines of the current run. Empty if they cannot be read.
std::string latest_words(const kube::Pod& pod);

}  // namespace slipway::function
