#pragma once

#include <string>

#include "slipway/base/process/process.hpp"
#include "slipway/cluster/options.hpp"
#include "slipway/kube/connection.hpp"

namespace slipway::testkit {

/// The hidden command that makes the program a guard.
constexpr auto guard_command = "guard-webhooks";

/// A process that withdraws a run's webhooks from a cluster if this process dies. A webhook whose server is
/// gone would refuse requests for ever. It has a session of its own, and ends with this object.
class WebhookGuard {
 public:
  /// Returns once the guard stands. Throws `Error`.
  WebhookGuard(const kube::Connection& cluster, const std::string& run_id,
               const cluster::StartOptions& options);

 private:
  // The process goes first, and so never sees the socket close.
  Fd socket_;
  std::optional<Child> process_;
};

/// The guard's own side. It acts when its owner is gone, or when it is told to stop.
void guard_webhooks(const std::string& run_id, const std::stop_token& stop);

}  // namespace slipway::testkit
