#include "slipway/testkit/applying.hpp"

namespace slipway::testkit {

apply::Report apply_all(kube::Client& client, std::vector<apply::Manifest> manifests,
                        const apply::Options& options) {
  if (manifests.empty() && !options.allow_empty) return {};
  return apply::checked(
      apply::apply_objects({client, options, Deadline{options.timeout, options.stop}}, std::move(manifests)));
}

apply::Report delete_all(kube::Client& client, std::vector<apply::Manifest> manifests,
                         const apply::Options& options) {
  if (manifests.empty()) return {};
  return apply::checked(apply::delete_objects({client, options, Deadline{options.timeout, options.stop}},
                                              std::move(manifests)));
}

std::vector<apply::Manifest> load(const std::vector<apply::Source>& sources, const apply::Options& options,
                                  apply::KustomizeFiles kustomize_files) {
  if (sources.empty()) return {};
  return apply::load_manifests(sources, options, Deadline{options.timeout, options.stop}, kustomize_files);
}

std::vector<apply::Manifest> placed(std::vector<apply::Manifest> manifests, const std::string& place,
                                    const kube::Discovery& discovery) {
  for (auto& each : manifests) {
    const auto* resource = discovery.find_preferred(each.ref.group, each.ref.kind);
    if (each.ref.namespace_name.empty()) each.ref.namespace_name = place;
    if (resource != nullptr && !resource->namespaced) each.ref.namespace_name.clear();
  }
  return manifests;
}

std::vector<apply::Manifest> manifests_of(const std::vector<ObjectName>& names) {
  std::vector<apply::Manifest> manifests;
  manifests.reserve(names.size());
  for (const auto& each : names) {
    manifests.push_back({.ref = {kube::GroupVersion::parse(each.api_version).group, each.kind,
                                 each.namespace_name, each.name},
                         .api_version = each.api_version,
                         .body = to_json(each.to_json()),
                         .location = {"<object>", static_cast<int>(manifests.size()) + 1}});
  }
  return manifests;
}

ObjectName name_in(const apply::Manifest& manifest) {
  return {manifest.api_version, manifest.ref.kind, manifest.ref.name, manifest.ref.namespace_name};
}

}  // namespace slipway::testkit
