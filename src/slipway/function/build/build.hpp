#pragma once

#include "slipway/function/build/inputs.hpp"
#include "slipway/function/project/project.hpp"
#include "slipway/oci/image.hpp"
#include "slipway/oci/registry/credentials.hpp"

namespace slipway::function {

struct BuildOptions {
  /// Those of the cluster's nodes. A function that is tied to this machine's is built for that alone, if that
  /// is among them.
  std::vector<oci::Platform> platforms{oci::Platform::host()};
  /// These are built for, or else the build is refused.
  std::vector<oci::Platform> more_platforms;
  /// Build on this machine's interpreter if the usual base cannot be reached.
  bool local_base_will_do = false;
  /// It is part of a deploy to a node of Slipway's. Only other such builds get to see it.
  bool is_for_node_alone = false;
  /// Put the time into the image, which is then not reproducible.
  bool timestamp = false;
  /// Do nothing if the last build had the same inputs.
  bool only_if_changed = false;
  oci::Packing packing = oci::Packing::gzip;
  /// For the registry of a base.
  oci::Access base_access;
  /// The name that the image is meant for, if that is known.
  std::string name;
  Progress progress;
};

/// The images of one build, one for each platform.
struct Build {
  std::vector<oci::Image> images;
  /// `BuildOptions::name`.
  std::string name;
  /// When these very images were first built here.
  std::chrono::system_clock::time_point time;
  /// False if it was found, and not made.
  bool is_new = false;
  /// As in `StoredImage`.
  std::size_t own_layers = 0;

  /// Of the one image, or of their index.
  std::string digest() const;
};

/// Builds from the project's Dockerfile, or else with the host's toolchain. The same files and tools give the
/// same digest. Throws `Error`.
Build build(const Project& project, const BuildOptions& options, const Deadline& deadline);

/// The project's last build, whatever has changed since. Nothing if there was none, or if a part of it is
/// lost.
std::optional<Build> last_build(const Project& project, const BuildOptions& options);

/// What the newest build read, for any cluster.
Inputs last_inputs(const Project& project);

}  // namespace slipway::function
