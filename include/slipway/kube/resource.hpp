#pragma once

#include <compare>
#include <string>
#include <string_view>
#include <vector>

namespace slipway::kube {

/// One kind of object at one version, as a server offers it.
struct Resource {
  std::string group;  ///< Empty for the core group.
  std::string version;
  std::string kind;
  std::string plural;
  bool namespaced = false;
  std::vector<std::string> verbs;

  std::string api_version() const;
  bool allows(std::string_view verb) const;
  /// The URL path of the collection, or of one object. An empty namespace means all of them.
  std::string path(std::string_view namespace_name = {}, std::string_view name = {}) const;

  auto operator<=>(const Resource&) const = default;
};

struct GroupVersion {
  std::string group;
  std::string version;

  /// "apps/v1", or "v1" for the core group.
  static GroupVersion parse(std::string_view api_version);
  std::string to_string() const;
  /// "/apis/apps/v1", "/api/v1".
  std::string path() const;
};

/// Resources that every API server has, for code that needs them without discovery.
namespace builtin {
const Resource& namespaces();
const Resource& nodes();
const Resource& service_accounts();
const Resource& pods();
const Resource& services();
const Resource& config_maps();
const Resource& secrets();
const Resource& events();
const Resource& persistent_volumes();
const Resource& persistent_volume_claims();
const Resource& deployments();
const Resource& replica_sets();
const Resource& endpoint_slices();
const Resource& storage_classes();
const Resource& custom_resource_definitions();
}  // namespace builtin

}  // namespace slipway::kube
