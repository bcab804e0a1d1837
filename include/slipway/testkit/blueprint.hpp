#pragma once

#include <filesystem>
#include <set>

#include "slipway/apply/options.hpp"
#include "slipway/cluster/options.hpp"
#include "slipway/testkit/addon.hpp"

namespace slipway::testkit {

/// An image for the node: an archive, or a program to pack.
struct ImageSource {
  std::filesystem::path archive;
  std::filesystem::path program;
  /// An archive may do without.
  std::string tag;
  std::vector<std::string> arguments;
  /// Paths in the image, each with its source.
  std::map<std::filesystem::path, std::filesystem::path> additions;
};

/// All that an environment is made of. A `Builder` fills it in, and a slipway.yaml holds most of it.
struct Blueprint {
  cluster::Options cluster;
  /// Makes it a named cluster, which outlives the environment.
  std::string name;
  /// Use this cluster, and make none.
  std::optional<kube::Connection> existing;
  /// Use that of the kubeconfig. By default `USE_EXISTING_CLUSTER` decides, unless there is a name or a
  /// snapshot.
  std::optional<bool> use_kubeconfig;

  // These go in in this order.
  std::vector<ImageSource> images;
  std::vector<apply::Source> crds;
  std::vector<AddonDefinition> declared_addons;
  Addons addons;
  std::vector<apply::Source> manifests;
  std::vector<apply::Source> webhooks;

  /// CRDs that are to get a conversion webhook although they name none.
  std::set<std::string> convertible;
  /// Serve conversions even without `webhooks` or `convertible`.
  bool converts = false;
  /// For `manifests`. Its timeout also holds for the images, and again for the addons.
  apply::Options applying;
  /// Where to write diagnostics if the build fails.
  std::filesystem::path diagnostics;

  /// Throws an `Error` with each problem's line.
  static Blueprint read(const std::filesystem::path& file);
  /// The same for a file that has been read already.
  static Blueprint parse(const std::string& bytes, const std::filesystem::path& file);
};

}  // namespace slipway::testkit
