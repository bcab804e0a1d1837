#pragma once

#include <sys/types.h>

#include <functional>
#include <string_view>

#include "slipway/base/fs/files.hpp"

// Steps into namespaces. What returns bool is fit for `Command::prepare`: it does not allocate, and sets
// `errno` on failure.
namespace slipway::sandbox {

/// Lets the capabilities of a new user namespace outlive exec, also for a user who has no ID there.
bool pass_on_capabilities();
void stop_passing_on_capabilities();

/// Takes a mount namespace of its own, from which no change reaches the host.
bool isolate_mounts();

/// The user namespace's map for a process that has just made it, and keeps one ID.
class SingleIdMap {
 public:
  SingleIdMap(uid_t user_inside, gid_t group_inside, uid_t user_outside, gid_t group_outside);
  bool write() const;

 private:
  std::string users_;
  std::string groups_;
};

/// Puts a program on the network of the sandbox whose first process is `init`. It keeps the host's files and
/// processes. Throws `Error` if the sandbox is gone.
std::function<bool()> joining_network(pid_t init);

/// The same for a user's own program, which also keeps its user ID, and looks up names by the two files in
/// place of /etc/resolv.conf and /etc/nsswitch.conf.
std::function<bool()> visiting_network(pid_t init, const Path& resolver_file, const Path& name_service_file);

}  // namespace slipway::sandbox
