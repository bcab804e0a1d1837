#pragma once

#include "slipway/agent/origin/kcp.hpp"
#include "slipway/agent/origin/origin.hpp"

namespace slipway::agent {

/// The workspaces that wait for `initializer` in the virtual workspace at `url`. Every client that it makes
/// is for that URL. `kcp` must outlive the result.
std::unique_ptr<Origin> make_workspace_origin(const Kcp& kcp, const std::string& initializer,
                                              const std::string& url);

/// What a template is rendered with.
Json workspace_context(const std::string& cluster_name, const std::string& path);

}  // namespace slipway::agent
