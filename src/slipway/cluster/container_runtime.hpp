#pragma once

#include <string>

#include "slipway/base/deadline.hpp"

namespace slipway::cluster {

/// Has the container runtime at `socket` pull and unpack an image, as the kubelet would. It waits for a
/// runtime that is still starting. Throws an `Error` with the runtime's reason.
void pull_into_runtime(const std::string& socket, const std::string& image, const Deadline& deadline);

}  // namespace slipway::cluster
