#pragma once

#include "slipway/base/progress.hpp"
#include "slipway/cluster/servers/group.hpp"

namespace slipway::cluster {

/// Gives the hub a way out through slirp4netns, which joins `servers`. The host's loopback stays closed.
/// If that cannot be had, it says why in a notice and returns false.
bool start_outbound(const Record& record, const sandbox::Sandbox& sandbox, ServerGroup& servers,
                    const Progress& progress, const std::stop_token& stop);

}  // namespace slipway::cluster
