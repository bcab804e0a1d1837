#include "slipway/kube/resource.hpp"

#include <algorithm>

#include "slipway/base/text/text.hpp"
#include "slipway/net/http/url.hpp"

namespace slipway::kube {

using net::percent_encode;

std::string Resource::api_version() const {
  return GroupVersion{group, version}.to_string();
}

bool Resource::allows(std::string_view verb) const {
  return std::ranges::find(verbs, verb) != verbs.end();
}

std::string Resource::path(std::string_view namespace_name, std::string_view name) const {
  auto path = GroupVersion{group, version}.path();
  if (namespaced && !namespace_name.empty()) path += "/namespaces/" + percent_encode(namespace_name);
  path += "/" + percent_encode(plural);
  if (!name.empty()) path += "/" + percent_encode(name);
  return path;
}

GroupVersion GroupVersion::parse(std::string_view api_version) {
  const auto parts = cut(api_version, "/");
  if (!parts.found) return {.version = std::string{api_version}};
  return {std::string{parts.before}, std::string{parts.after}};
}

std::string GroupVersion::to_string() const {
  return group.empty() ? version : group + "/" + version;
}

std::string GroupVersion::path() const {
  return (group.empty() ? "/api/" : "/apis/" + percent_encode(group) + "/") + percent_encode(version);
}

namespace builtin {

const Resource& namespaces() {
  static const Resource resource{"", "v1", "Namespace", "namespaces", false};
  return resource;
}

const Resource& nodes() {
  static const Resource resource{"", "v1", "Node", "nodes", false};
  return resource;
}

const Resource& service_accounts() {
  static const Resource resource{"", "v1", "ServiceAccount", "serviceaccounts", true};
  return resource;
}

const Resource& pods() {
  static const Resource resource{"", "v1", "Pod", "pods", true};
  return resource;
}

const Resource& services() {
  static const Resource resource{"", "v1", "Service", "services", true};
  return resource;
}

const Resource& config_maps() {
  static const Resource resource{"", "v1", "ConfigMap", "configmaps", true};
  return resource;
}

const Resource& secrets() {
  static const Resource resource{"", "v1", "Secret", "secrets", true};
  return resource;
}

const Resource& events() {
  static const Resource resource{"", "v1", "Event", "events", true};
  return resource;
}

const Resource& persistent_volumes() {
  static const Resource resource{"", "v1", "PersistentVolume", "persistentvolumes", false};
  return resource;
}

const Resource& persistent_volume_claims() {
  static const Resource resource{"", "v1", "PersistentVolumeClaim", "persistentvolumeclaims", true};
  return resource;
}

const Resource& deployments() {
  static const Resource resource{"apps", "v1", "Deployment", "deployments", true};
  return resource;
}

const Resource& replica_sets() {
  static const Resource resource{"apps", "v1", "ReplicaSet", "replicasets", true};
  return resource;
}

const Resource& endpoint_slices() {
  static const Resource resource{"discovery.k8s.io", "v1", "EndpointSlice", "endpointslices", true};
  return resource;
}

const Resource& storage_classes() {
  static const Resource resource{"storage.k8s.io", "v1", "StorageClass", "storageclasses", false};
  return resource;
}

const Resource& custom_resource_definitions() {
  static const Resource resource{"apiextensions.k8s.io", "v1", "CustomResourceDefinition",
                                 "customresourcedefinitions", false};
  return resource;
}

}  // namespace builtin
}  // namespace slipway::kube
