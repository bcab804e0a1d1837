#pragma once

#include <sys/types.h>

#include <string>

#include "slipway/base/deadline.hpp"
#include "slipway/base/fs/files.hpp"

// Transient scopes of systemd: the system's for root, and the user's own for anyone else. A scope is a cgroup
// outside the login session, and systemd removes it once it is empty. Calls throw `Error`.
namespace slipway::sandbox {

constexpr auto cgroup_root = "/sys/fs/cgroup";

/// Where a process is in cgroup v2, as a directory.
Path cgroup_of(pid_t process);

/// Whether the host has cgroup v2 alone, which all else here needs.
bool has_unified_hierarchy();
bool has_systemd();

/// Moves this process into a new scope whose cgroup is its own to divide.
void enter_delegated_scope(const std::string& description, const Deadline& deadline);

/// Moves this process and `child` into a scope each. Once this one's is empty, however that came about,
/// systemd ends all that is left in the child's: with SIGTERM, and after `grace` with SIGKILL.
void tie_to_this_process(pid_t child, Duration grace, const Deadline& deadline);

}  // namespace slipway::sandbox
