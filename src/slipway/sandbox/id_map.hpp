#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "slipway/base/fs/files.hpp"

namespace slipway::sandbox {

/// How many user IDs, and group IDs, a sandbox has.
constexpr std::uint32_t id_count = 65536;

/// Who a sandbox's users are on the host.
///
/// An ordinary user is root inside, and the other IDs come from the user's subordinate ranges. The host's
/// root is nobody inside: all IDs come from a range without privileges, or the programs there would rewrite
/// the host's sysctls and cgroups.
class IdMap {
 public:
  /// Throws an `Error` whose hint is the command that mends it.
  static IdMap for_this_user();

  /// Gives the map to a process in a new user namespace. Throws `Error`.
  void write_to(pid_t process) const;
  /// Makes one of our files belong to the sandbox's root.
  void give_to_root(const Path& path) const;
  /// Differs between two maps that give files different owners.
  std::string to_string() const;

 private:
  struct Range {
    std::uint32_t root = 0;
    /// ID 1, which the rest follow.
    std::uint32_t first = 0;
  };

  IdMap(Range users, Range groups) : users_{users}, groups_{groups} {}

  Range users_;
  Range groups_;
};

/// The start of the first range that is large enough for this user, in the text of /etc/subuid or
/// /etc/subgid.
std::optional<std::uint32_t> find_subordinate_range(std::string_view table, std::string_view name,
                                                    uid_t user);

/// As `remove_tree`, for a tree that holds files of a sandbox's users.
void remove_sandbox_tree(const Path& path);

}  // namespace slipway::sandbox
