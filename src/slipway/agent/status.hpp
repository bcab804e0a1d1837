#pragma once

#include "slipway/agent/origin/origin.hpp"
#include "slipway/agent/scope.hpp"

namespace slipway::agent {

struct Waiting {
  Subject subject;
  std::string initializer;
  /// RFC 3339.
  std::string created;
  std::string reason;
};

struct Status {
  std::vector<Waiting> waiting;
  /// Types and shards that could not be asked, so the list may be incomplete.
  std::vector<Error> problems;
};

/// Asks the server what still waits. It writes nothing, and needs neither a running agent nor more rights
/// than one has. Throws `Error` if the configuration cannot be read.
Status read_status(const kube::Connection& connection, const Scope& scope, const Deadline& deadline);

}  // namespace slipway::agent
