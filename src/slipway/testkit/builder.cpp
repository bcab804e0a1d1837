#include "slipway/testkit/environment.hpp"

namespace slipway::testkit {

Builder& Builder::options(cluster::Options options) {
  blueprint.cluster = std::move(options);
  return *this;
}

Builder& Builder::node() {
  blueprint.cluster.node = true;
  return *this;
}

Builder& Builder::node(cluster::NodeOptions options) {
  blueprint.cluster.nodes.push_back(std::move(options));
  return *this;
}

Builder& Builder::nodes(std::size_t count) {
  if (count > blueprint.cluster.nodes.size()) blueprint.cluster.nodes.resize(count);
  return *this;
}

Builder& Builder::snapshot(std::string name) {
  blueprint.cluster.snapshot = std::move(name);
  return *this;
}

Builder& Builder::existing(const kube::Connectable& cluster) {
  blueprint.existing = cluster.connection();
  return *this;
}

Builder& Builder::image(ImageSource image) {
  blueprint.images.push_back(std::move(image));
  return *this;
}

Builder& Builder::crds(const std::string& source) {
  blueprint.crds.push_back(apply::Source::from_argument(source));
  return *this;
}

Builder& Builder::manifests(const std::string& source) {
  blueprint.manifests.push_back(apply::Source::from_argument(source));
  return *this;
}

Builder& Builder::kustomization(std::string target) {
  blueprint.manifests.push_back({apply::Source::Kind::kustomization, std::move(target)});
  return *this;
}

Builder& Builder::yaml(std::string text) {
  blueprint.manifests.push_back({apply::Source::Kind::text, std::move(text)});
  return *this;
}

Builder& Builder::webhooks(const std::string& source) {
  blueprint.webhooks.push_back(apply::Source::from_argument(source));
  return *this;
}

Builder& Builder::conversions(std::set<std::string> crd_names) {
  blueprint.converts = true;
  blueprint.convertible.merge(crd_names);
  return *this;
}

Builder& Builder::wait() {
  blueprint.applying.wait = true;
  return *this;
}

Builder& Builder::addon(std::string shipped_name) {
  return addon(AddonDefinition{.name = std::move(shipped_name)});
}

Builder& Builder::addon(AddonDefinition definition) {
  blueprint.declared_addons.push_back(std::move(definition));
  return *this;
}

Builder& Builder::addon(std::shared_ptr<const Addon> addon) {
  blueprint.addons.push_back(std::move(addon));
  return *this;
}

}  // namespace slipway::testkit
