#pragma once

#include <optional>
#include <string>
#include <vector>

#include "slipway/cluster/channel.hpp"
#include "slipway/cluster/options.hpp"
#include "slipway/cluster/restarts.hpp"
#include "slipway/cluster/state/directory.hpp"

// What any process of a cluster's owner can learn from its control socket and its directory.
namespace slipway::cluster {

/// Nothing if no supervisor listens.
std::optional<Channel> visit_supervisor(const Directory& directory);

/// A supervisor's answer to "status".
struct LiveStatus {
  Controllers controllers = Controllers::none;
  std::vector<ServerRestarts> restarts;

  JsonObject to_json() const;
};

/// Empty if the supervisor does not answer within moments.
LiveStatus ask_for_status(const Directory& directory);

JsonArray restarts_to_json(const std::vector<ServerRestarts>& restarts);

/// A line for each, such as "kubelet exited with code 1, and was restarted (2 times so far); see LOG".
std::string describe(const std::vector<ServerRestarts>& restarts, const Directory& directory);

/// For a command that has failed: why the cluster has died, or which of its servers were restarted. Nothing
/// if all is well with it.
std::optional<std::string> describe_trouble(const Directory& directory);

}  // namespace slipway::cluster
