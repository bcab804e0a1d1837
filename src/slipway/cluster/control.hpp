#pragma once

#include <optional>
#include <string>
#include <vector>

#include "slipway/cluster/channel.hpp"
#include "slipway/cluster/restarts.hpp"
#include "slipway/cluster/state/directory.hpp"

// Every running cluster has a control socket in its directory, which serves any number of clients at once.
// Each sends one message in the form of channel.hpp, with a "protocol", and gets one answer or "failed":
//
//   ping                           "alive" or "down"
//   status                         status {phase, restarts}
//   stop {graceMs}                 pods get so long to shut down; 0 cuts an earlier stop short
//   start {timeoutMs}              for a cluster that was stopped while it has an owner
//   delete                         ends such a cluster
//   end-api-server                 for a spare that serves envtest: its etcd runs on alone
//   list-images                    images {images}
//   remove-images {names, force}   images {images}
//   unpack-images {names}          every node that can is to pull them from the registry
//   nodes {action, ...}            node/requests.hpp
//
// "ping" and "stop" hold in every protocol, so that a later release can stop this one's clusters.
namespace slipway::cluster {

/// What only a running supervisor knows.
struct LiveStatus {
  enum class Phase { starting, running, stopping, stopped };

  Phase phase = Phase::running;
  std::vector<ServerRestarts> restarts;

  JsonObject to_json() const;
};

/// Nothing if no supervisor listens.
std::optional<Channel> visit_supervisor(const Directory& directory);

/// Nothing if no supervisor listens, or it hangs up without an answer. Throws as `Channel::receive` does.
std::optional<Message> ask_supervisor(const Directory& directory, std::string_view type, JsonObject body,
                                      const Deadline& deadline);

/// For a request that only a running cluster with nodes can answer, with a message of the type `expected`.
/// Throws `Error`.
Message ask_about_nodes(const Directory& directory, std::string_view type, JsonObject body,
                        std::string_view expected, const Deadline& deadline);

/// Nothing if no supervisor answers within moments.
std::optional<LiveStatus> ask_for_status(const Directory& directory);

JsonArray restarts_to_json(const std::vector<ServerRestarts>& restarts);

/// A line for each, such as "kubelet exited with code 1, and runs again (2 restarts so far); see LOG".
std::string describe(const std::vector<ServerRestarts>& restarts, const Directory& directory);

}  // namespace slipway::cluster
