#pragma once

#include <optional>
#include <string>

#include "slipway/kube/client.hpp"

// The ConfigMap kube-public/local-registry-hosting, by which a cluster says where to push images (KEP-1755).
namespace slipway::kube {

struct LocalRegistry {
  /// As the developer's machine reaches it: "localhost:5000".
  std::string host;
  /// The cluster is a node of Slipway's.
  bool is_slipways = false;
};

/// Nothing if the cluster announces none, or does not let us read that. Throws `Error`.
std::optional<LocalRegistry> find_local_registry(Client& client, const Deadline& deadline);

/// The path in a Slipway node's registry under which it keeps the loaded images that are named for
/// `registry`.
std::string shelf_for_loaded_images(std::string registry);

/// The ConfigMap for a node of Slipway's.
Json announce_own_registry(const std::string& host);

}  // namespace slipway::kube
