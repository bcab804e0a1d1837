#include "slipway/cluster/images.hpp"

#include <fcntl.h>

#include "slipway/cluster/cluster.hpp"
#include "slipway/cluster/packing.hpp"

namespace slipway::cluster {
namespace {

NodeAccess node_of(const kube::Connectable& target) {
  const auto cluster = Cluster::find(target.connection());
  if (!cluster) throw Error{"images can be loaded only into a node of Slipway's", "push them to a registry"};
  return cluster->node();
}

std::string pinned(oci::Reference name, const oci::PushReport& report) {
  name.digest = report.digest;
  return name.to_string();
}

std::string deliver(const ProgramImage& image, const std::optional<NodeAccess>& node,
                    const ImageOptions& options) {
  if (image.tag.empty()) throw Error{"the image of " + image.program.string() + " needs a tag"};
  const auto tag = oci::Reference::parse(image.tag);
  const auto base = image.base.empty() ? std::nullopt : std::optional{oci::Reference::parse(image.base)};
  oci::PackOptions packing{.program = image.program,
                           .arguments = image.arguments,
                           .user = image.user,
                           .environment = image.environment,
                           .progress = options.progress};
  for (const auto& [destination, source] : image.additions)
    packing.additions.push_back({source, destination});
  return pinned(tag, pack_and_deliver(packing, base, tag, node, Deadline{options.timeout, options.stop}));
}

}  // namespace

std::string pack_image(const kube::Connectable& cluster, const ProgramImage& image,
                       const ImageOptions& options) {
  return deliver(image, node_of(cluster), options);
}

std::string push_image(const ProgramImage& image, const ImageOptions& options) {
  return deliver(image, std::nullopt, options);
}

std::vector<std::string> load_images(const kube::Connectable& cluster, const Path& archive,
                                     const std::string& tag, const ImageOptions& options) {
  const auto node = node_of(cluster);
  const Deadline deadline{options.timeout, options.stop};
  const auto new_name = tag.empty() ? std::nullopt : std::optional{oci::Reference::parse(tag)};
  const auto file = open_file(archive, O_RDONLY | O_NONBLOCK);
  auto images =
      oci::read_image_archive(file.get(), archive, oci::Platform::host(), options.progress, deadline);
  std::vector<std::string> loaded;
  for (const auto& image : oci::with_names(std::move(images), archive, new_name)) {
    for (const auto& name : image.names)
      loaded.push_back(pinned(name, node.load(image, name, options.progress, deadline)));
  }
  return loaded;
}

}  // namespace slipway::cluster
