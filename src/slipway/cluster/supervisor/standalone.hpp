#pragma once

#include <memory>

#include "slipway/base/process/process.hpp"
#include "slipway/cluster/options.hpp"
#include "slipway/sandbox/cgroup/delegation.hpp"

// Processes of the `slipway` program that decide for themselves when to end: supervisors, pools and guards.
namespace slipway::cluster {

/// How to start one. Add to its descriptors, and do not replace them.
Command standalone_command(const StartOptions& options, std::vector<std::string> arguments);

/// Whether a process was started so. Each holds a descriptor that says it.
bool is_standalone(pid_t process);

/// For such a process itself: leaves the cgroup of whoever started it. Null if the host delegates none.
std::unique_ptr<sandbox::Delegation> take_own_cgroup(const std::string& description);

}  // namespace slipway::cluster
