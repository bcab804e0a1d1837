#include "slipway/cluster/packing.hpp"

#include <fmt/core.h>

#include "slipway/base/text/text.hpp"
#include "slipway/cluster/state/record.hpp"
#include "slipway/net/socket/address.hpp"
#include "slipway/oci/registry/pull.hpp"
#include "slipway/oci/store.hpp"

namespace slipway::cluster {

bool is_in_a_cluster(const oci::Reference& name) {
  const auto address = cut(name.registry, ":");
  if (!net::is_loopback(address.before)) return false;
  return std::ranges::any_of(Directory::all(), [&](const Directory& directory) {
    try {
      const auto plane = Record::read(directory.record_file()).data_plane;
      return plane && parse_integer(address.after) == plane->registry_port;
    } catch (const Error&) {
      return false;
    }
  });
}

oci::Image pack_for(const std::optional<NodeAccess>& node, oci::PackOptions options,
                    const std::optional<oci::Reference>& base, const Deadline& deadline) {
  options.packing = node ? oci::Packing::plain : oci::Packing::gzip;
  if (base) {
    options.base = [&](const oci::Platform& platform) {
      if (auto loaded = node ? node->find(*base, deadline) : std::nullopt) return *loaded;
      const auto stored = oci::Store{deadline}.find(*base);
      return stored && stored->image.platform().serves(platform)
                 ? stored->image
                 : oci::pull(*base, platform, options.progress, deadline);
    };
  }
  return oci::pack(options, deadline);
}

void require_for_node(const oci::Image& image, const std::string& name) {
  if (const auto platform = image.platform(); !platform.runs_on_host()) {
    throw Error{fmt::format("{} is for {}, and the node is {}", name, platform.to_string(),
                            oci::Platform::host().to_string())};
  }
}

oci::PushReport pack_and_deliver(const oci::PackOptions& options, const std::optional<oci::Reference>& base,
                                 const oci::Reference& tag, const std::optional<NodeAccess>& node,
                                 const Deadline& deadline) {
  const auto image = pack_for(node, options, base, deadline);
  if (!node) return oci::push(image, tag, options.progress, deadline);
  require_for_node(image, options.program);
  return node->load({.image = image}, tag, options.progress, deadline);
}

}  // namespace slipway::cluster
