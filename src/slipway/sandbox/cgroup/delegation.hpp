#pragma once

#include <optional>
#include <string>

#include "slipway/base/deadline.hpp"
#include "slipway/sandbox/id_map.hpp"

namespace slipway::sandbox {

/// A part of the host's cgroup v2 tree that is this process's own, with the controllers for CPU, memory and
/// processes. This process and what it starts live in one leaf of it, and each sandbox gets another.
class Delegation {
 public:
  /// Has systemd make a scope. Without systemd, it makes a cgroup below the nearest that this process may
  /// write and that passes those controllers on. Call it before this process has children. The `Error` says
  /// why the host does not delegate, and its hint how to mend that.
  Delegation(const std::string& description, const Deadline& deadline);
  Delegation(const Delegation&) = delete;
  Delegation& operator=(const Delegation&) = delete;
  /// All other processes must have ended.
  ~Delegation();

  /// An empty cgroup that the sandbox's root may divide. An earlier one of that name is removed.
  Path make_room_for(const std::string& sandbox, const IdMap& ids) const;

  const Path& path() const { return path_; }

 private:
  void make_own_cgroup();

  Path path_;
  /// Where this process was, if no systemd will remove the cgroup.
  std::optional<Path> origin_;
};

void move_to_cgroup(const Path& cgroup, pid_t process);

/// Moves this process, which must be alone in `cgroup`, to a new child of it, and passes every controller on.
void divide_cgroup(const Path& cgroup, const std::string& own_leaf);

}  // namespace slipway::sandbox
