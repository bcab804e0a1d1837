#pragma once

#include "slipway/function/runtime.hpp"

namespace slipway::function {

/// Packages that an interpreter's package manager installed, once for all projects that ask for the same.
class Dependencies {
 public:
  /// Calls `install` on an empty directory, unless that was done for `key` before. Throws `Error`.
  Dependencies(const Workshop& workshop, const std::string& key,
               const std::function<void(const Path&)>& install);

  Path directory() const { return entry_ / directory_name; }

  /// As `Runtime::tie_to_host`.
  std::string tie_to_host() const;
  /// The packages, at `place` in an image.
  Part part(const Path& place) const;
  /// The shared libraries of this machine that their native code needs.
  Part host_libraries() const;

 private:
  /// Node finds a package's fellows only under this name, and Python does not mind.
  static constexpr auto directory_name = "node_modules";

  const Workshop& workshop_;
  Path entry_;
};

}  // namespace slipway::function
