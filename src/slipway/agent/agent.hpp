#pragma once

#include "slipway/agent/log.hpp"
#include "slipway/agent/scope.hpp"

namespace slipway::agent {

struct Options {
  Scope scope;
  /// Where the Lease is. Empty means no election.
  std::string election_namespace;
  /// "HOST:PORT" or ":PORT". Empty means off.
  std::string metrics_address;
  std::string health_address;
};

/// Initializes workspaces or namespaces until a stop is requested. It waits out whatever goes wrong with the
/// server, and throws `Error` only for wrong options or a port that is taken.
void run(const kube::Connection& connection, const Options& options, const Log& log,
         const std::stop_token& stop);

}  // namespace slipway::agent
