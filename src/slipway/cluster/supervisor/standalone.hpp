#pragma once

#include "slipway/base/process/process.hpp"
#include "slipway/cluster/options.hpp"

// Processes of the `slipway` program that decide for themselves when to end: supervisors, pools and guards.
namespace slipway::cluster {

/// How to start one. Add to its descriptors, and do not replace them.
Command standalone_command(const StartOptions& options, std::vector<std::string> arguments);

/// Whether a process was started so. Each holds a descriptor that says it.
bool is_standalone(pid_t process);

}  // namespace slipway::cluster
