#pragma once

#include <string>

#include "slipway/base/deadline.hpp"
#include "slipway/base/fs/files.hpp"

namespace slipway::function {

/// What Git says of a project. All is empty outside a repository, or without Git.
struct Revision {
  /// Seven digits, and "-dirty" if files other than func.yaml differ.
  std::string commit;
  /// From the nearest tag.
  std::string version;

  static Revision of(const Path& project, const Deadline& deadline);
};

}  // namespace slipway::function
