#pragma once

#include "slipway/function/build/build.hpp"
#include "slipway/function/deploy/cluster_features.hpp"

namespace slipway::function {

struct PublishOptions {
  enum class When { if_changed, always, never };
  When build = When::if_changed;
  bool push = true;
  /// For a function that names neither a registry nor an image. It beats the cluster's own.
  std::string default_registry;
  /// Accept any certificate, and plain HTTP, from the registry of `default_registry`.
  bool default_is_insecure = false;
  /// The same for the image's registry, whichever that is. It beats all that was saved.
  std::optional<bool> insecure;
  /// It is for the image's registry alone.
  oci::Access access;
  /// As in `BuildOptions`.
  bool is_for_node_alone = false;
  std::vector<oci::Platform> more_platforms;
  bool timestamp = false;
  Progress progress;
};

struct Published {
  /// With a digest, unless it is an image of someone else's whose registry cannot be asked.
  std::string image;
  /// Nothing for an image that was not built here.
  std::optional<std::chrono::system_clock::time_point> built;
  bool is_in_registry = true;
  /// What it was made of, if it was built here.
  std::optional<Build> build;
};

/// Where the function's image goes: its `image`, else its name in its registry, the default one or the
/// cluster's.
std::optional<oci::Reference> image_name(const Function& function, const ClusterFeatures& cluster,
                                         const PublishOptions& options);

/// Builds and pushes as far as that is wanted and needed, and gives the image to deploy. `insecure` becomes
/// an edit of the project. Throws `Error`.
Published publish(Project& project, const ClusterFeatures& cluster, const PublishOptions& options,
                  const Deadline& deadline);

/// Pushes a build that `publish` has made and not pushed. Throws `Error`.
Published push_build(const Project& project, const ClusterFeatures& cluster, const PublishOptions& options,
                     const Build& build, const Deadline& deadline);

}  // namespace slipway::function
