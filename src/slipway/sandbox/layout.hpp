#pragma once

#include <map>
#include <string>
#include <vector>

#include "slipway/base/fs/files.hpp"
#include "slipway/document/json.hpp"

namespace slipway::sandbox {

/// What every sandbox shows of the host: programs and libraries, and the files by which they find libraries,
/// names and authorities.
std::span<const char* const> system_paths();
bool is_system_path(const Path& path);

/// What a sandbox looks like from inside.
struct Layout {
  struct Share {
    Path source;
    bool is_read_only = false;
  };

  /// The directory that becomes "/". It belongs to the sandbox's root, and keeps all that is written there.
  Path root;
  /// Files and directories of the host to show read-only, by their paths inside. Beside these and the system
  /// paths, nothing of the host is there.
  std::map<Path, Path> shown;
  /// The user's own, by their paths inside. Their files have the same owners as to the user.
  std::map<Path, Share> shares;
  std::string hostname;
  /// A cgroup of the host that is the sandbox's to divide. Without one, its /sys/fs/cgroup is read-only.
  Path cgroup;
  /// By their paths below /proc/sys.
  StringMap sysctls;

  Json to_json() const;
  static Layout from_json(const Json& json);
};

}  // namespace slipway::sandbox
