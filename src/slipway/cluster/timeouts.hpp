#pragma once

#include "slipway/cluster/options.hpp"

namespace slipway::cluster {

constexpr Duration usual_start_timeout = std::chrono::minutes{2};

// Both heed envtest's variables, and throw `Error` if one is no duration.
Duration start_timeout(const StartOptions& options);
Duration stop_timeout(Duration otherwise);

}  // namespace slipway::cluster
