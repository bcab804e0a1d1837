#pragma once

#include "slipway/function/build/runtime.hpp"

namespace slipway::function {

/// Packages that an interpreter's package manager installed.
class Dependencies {
 public:
  struct Recipe {
    /// Tells a project's sets apart: "packages", "tools".
    std::string name;
    /// All that decides what is installed, but for the build's variables and the sources.
    std::string key;
    /// They depend on all of the project's files. Others are installed once for all projects with the same
    /// key.
    bool from_sources = false;
    /// Fills an empty directory. If they are from sources, it adds what else it read to the inputs.
    std::function<void(const Path&, Inputs&)> install;
  };

  /// Installs them, unless that was done before. Throws `Error`.
  Dependencies(const BuildContext& context, const Recipe& recipe);

  Path directory() const { return entry_ / "files"; }

  /// As `Runtime::tie_to_host`.
  std::string tie_to_host() const;
  /// What is at `inside` of the directory, at `place` in an image.
  Part part(const Path& place, const Path& inside = {}) const;
  /// The shared libraries of this machine that their native code needs.
  Part host_libraries() const;

 private:
  const BuildContext& context_;
  bool is_shared_;
  Path entry_;
};

}  // namespace slipway::function
