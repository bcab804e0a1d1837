#pragma once

#include <string>
#include <vector>

#include "slipway/base/fs/files.hpp"

namespace slipway::sandbox {

/// One thing that a node needs from its host.
struct Finding {
  enum class State {
    ok,
    warning,  ///< A node starts, but lacks something.
    failed,
  };

  std::string name;
  State state = State::ok;
  std::string detail;
  /// A command where there is one. Empty if all is well.
  std::string remedy;

  /// "name: detail", and the remedy on a line below.
  std::string describe() const;
};

std::string_view to_string(Finding::State state);

/// Tries what it can, and reads settings only to explain a failure. It changes nothing. Checks that depend on
/// one that failed are left out. `state` is the directory that will hold the nodes' files.
std::vector<Finding> examine_host(const Path& state);

/// Whether the host delegates a cgroup. To find out, this process moves into one.
Finding examine_limits(const Deadline& deadline);

/// Whether slirp4netns can open its device.
Finding examine_tun();

}  // namespace slipway::sandbox
