#pragma once

#include "slipway/base/process/process.hpp"

namespace slipway::cli {

enum class Containment {
  keeper,
  cgroup,  ///< Where systemd allows, what the command started also ends if the keeper is killed.
};

/// Runs a command as if it were this process: on our terminal, with our descriptors, and receiving the
/// signals that are sent to us. Returns its exit code as a shell would give it.
///
/// Whatever it started ends with it, and all of them end if this process is killed. A keeper process in
/// between sees to that: it adopts orphans, and stands outside our process group so that it survives a
/// signal to the whole group. Call this while the process has one thread.
int run_in_foreground(Command command, Containment containment);

}  // namespace slipway::cli
