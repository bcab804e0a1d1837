#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "slipway/cluster/state/directory.hpp"
#include "slipway/cluster/state/record.hpp"
#include "slipway/document/json.hpp"
#include "slipway/oci/reference.hpp"

namespace slipway::cluster {

/// "localhost:PORT".
std::string registry_name(int port);

/// Which repository of a cluster's registry an image's name means, and the files that tell containerd so.
///
/// The registry's own names, those of earlier starts too, mean its repositories as they are. The images that
/// were loaded under the name of any other registry stand on a shelf, "loaded/REGISTRY/", where containerd
/// looks before it asks that registry. Calls throw `Error`.
class ImageRoutes {
 public:
  /// From what `to_json` gave. Null is for a cluster that has never run.
  static ImageRoutes from_json(const Directory& directory, const Json& json);
  JsonObject to_json() const;
  /// For a new start, after which the registry may have another port.
  ImageRoutes for_start_of(const DataPlaneRecord& plane) const;

  std::string registry() const { return registry_name(port_); }
  std::string repository_of(const oci::Reference& name) const;
  /// The reverse: a name without tag or digest.
  oci::Reference name_of(const std::string& repository) const;
  /// The one form of all the names that mean the same here. Nothing for text that is no image's name.
  std::optional<oci::Reference> canonical(std::string_view text) const;

  /// Leads containerd to the repository of `name`. Returns all the names, as containerd spells them, that
  /// lead there.
  std::vector<oci::Reference> open_to(const oci::Reference& name) const;
  /// The same for a name that was opened before.
  std::vector<oci::Reference> aliases_of(const oci::Reference& name) const;
  /// The registries that have a route.
  std::vector<std::string> hosts() const;
  /// Renews every route, since the port may have changed.
  void write_all() const;

 private:
  explicit ImageRoutes(Path directory) : directory_{std::move(directory)} {}

  std::string canonical_host(const std::string& host) const;
  void write(const std::string& host) const;

  Path directory_;
  int port_ = 0;
  std::set<std::string> own_names_;
  /// Of these, the mirrors count.
  SystemOptions system_;
};

}  // namespace slipway::cluster
