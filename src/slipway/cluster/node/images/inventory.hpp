#pragma once

#include <set>
#include <string>
#include <vector>

#include "slipway/cluster/cri/container_runtime.hpp"
#include "slipway/cluster/node/images/image.hpp"
#include "slipway/cluster/node/images/ledger.hpp"
#include "slipway/cluster/node/images/registry_storage.hpp"
#include "slipway/cluster/node/images/routes.hpp"

namespace slipway::cluster {

/// What is to be deleted in a cluster.
struct Removals {
  std::vector<std::string> runtime_images;
  std::vector<std::string> runtime_names;
  /// In the registry's storage. Each comes before what it refers to, so that a part of the work does no harm.
  std::vector<Path> paths;
  /// To be added first: without its tag or its index, a manifest would pass for one that was pushed by
  /// digest.
  std::vector<ImageNote> new_notes;
  std::vector<ImageNote> old_notes;

  bool empty() const {
    return runtime_images.empty() && runtime_names.empty() && paths.empty() && old_notes.empty();
  }
};

/// All that a cluster knows of its images at one moment.
struct ImageInventory {
  const ImageRoutes& routes;
  RegistryContents registry;
  std::vector<ImageNote> notes;
  std::vector<RuntimeImage> runtime;

  /// In the order of their names, and without their users.
  std::vector<NodeImage> list() const;
  /// The names that loads have given to containerd, each with the digest that it means now.
  StringMap loaded_names() const;
  /// Takes one name of `list` away. Its content is then garbage, unless something else keeps it.
  Removals removal_of(const NodeImage& image) const;

  /// A manifest's own digest, and those of the indexes that were loaded with it.
  std::vector<std::string> digests_of(const std::string& repository, const std::string& manifest) const;
  /// A repository's manifests that came by their digests alone.
  std::set<std::string> pinned_in(const std::string& repository) const;
};

}  // namespace slipway::cluster
