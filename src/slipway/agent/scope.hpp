#pragma once

#include "slipway/agent/config/configuration.hpp"
#include "slipway/agent/origin/kcp.hpp"

namespace slipway::agent {

/// Which work is an agent's.
struct Scope {
  /// Where a kcp has the targets. Empty means the namespaces of a plain cluster.
  std::string config_workspace;
  /// A label selector for targets.
  std::string selector;
  /// Lets templates use `env` and `expandenv`.
  bool allow_environment = false;
};

/// The clients that a scope needs. Making it sends no request.
struct Access {
  /// Throws `Error` for a wrong scope.
  Access(const kube::Connection& connection, const Scope& scope);

  /// Null for namespaces.
  std::unique_ptr<Kcp> kcp;
  /// Where the targets are.
  kube::Client home;
  ConfigurationReader configuration;
  /// Other agents may have the targets that this one does not see.
  bool shares_targets;
};

}  // namespace slipway::agent
