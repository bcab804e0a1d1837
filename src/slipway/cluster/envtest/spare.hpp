#pragma once

#include <optional>

#include "slipway/cluster/envtest/suite.hpp"

namespace slipway::cluster {

/// Has a pool's spare serve the suite in place of both servers, and returns the exit code when it is to stop.
/// `listener` is at the API server's port. Nothing, and no change, if the flags are not envtest's usual ones
/// or no spare can be had. Throws `Error` and `Cancelled`.
std::optional<int> serve_from_spare(const Suite& suite, const Fd& listener, const Deadline& deadline);

}  // namespace slipway::cluster
