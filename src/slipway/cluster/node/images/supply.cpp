#include "slipway/cluster/node/images/supply.hpp"

#include <algorithm>

#include "slipway/base/parallel.hpp"
#include "slipway/cluster/node/access.hpp"
#include "slipway/cluster/node/images/inventory.hpp"
#include "slipway/cluster/state/node_layout.hpp"
#include "slipway/oci/pack/pack.hpp"

namespace slipway::cluster {
namespace {

bool has_image(const std::vector<RuntimeImage>& images, const std::string& name, const std::string& digest) {
  return std::ranges::any_of(images, [&](const RuntimeImage& image) {
    return std::ranges::count(image.names, name) > 0 &&
           std::ranges::any_of(image.names, [&](const std::string& each) { return each.ends_with(digest); });
  });
}

}  // namespace

/// A load stores its image before it asks for `unpack`, and a node is listed before it looks at what is
/// stored. So none misses one.
void ImageSupply::admit(const std::string& node, const ContainerRuntime& runtime, const Progress& progress,
                        const Deadline& deadline) {
  store_pause_image(deadline);
  const Receiver receiver{runtime};
  {
    const std::scoped_lock lock{mutex_};
    nodes_.insert_or_assign(node, receiver);
  }
  perform(receiver, deadline, [&](const ContainerRuntime&, const Deadline& while_present) {
    catch_up(runtime, progress, while_present);
  });
}

void ImageSupply::withdraw(const std::string& node) {
  const std::scoped_lock lock{mutex_};
  if (const auto gone = nodes_.extract(node)) gone.mapped().presence.request_stop();
}

void ImageSupply::store_pause_image(const Deadline& deadline) {
  const std::scoped_lock lock{pause_mutex_};
  if (has_pause_image_) return;
  const auto pause = oci::pack(
      {.program = record_.component("catatonit").path, .arguments = {"-P"}, .packing = oci::Packing::plain},
      deadline);
  NodeAccess{directory_}.load({.image = pause}, oci::Reference::parse(node_layout::pause_image), {}, deadline,
                              [](const auto&, const Deadline&) {});
  has_pause_image_ = true;
}

void ImageSupply::catch_up(const ContainerRuntime& runtime, const Progress& progress,
                           const Deadline& deadline) const {
  const auto present = runtime.images(deadline);
  const ImageLedger ledger{directory_};
  // For a name that was freed meanwhile, containerd would turn to the real registry.
  const auto loading = ledger.lock(ImageLedger::Purpose::loading, deadline);
  const NodeAccess access{directory_};
  const ImageInventory inventory{access.routes(), RegistryContents::read(storage_in(directory_.hub().root())),
                                 ledger.read()};
  for (const auto& [name, digest] : inventory.loaded_names()) {
    try {
      // Pulling the pause image's tag is enough, and a start waits for it.
      const bool is_needless = name.starts_with(oci::Reference::parse(node_layout::pause_image).name() + "@");
      if (!is_needless && !has_image(present, name, digest)) runtime.pull(name, deadline);
    } catch (const Error& error) {
      if (name == node_layout::pause_image || deadline.expired()) throw;
      progress.warning(error.message());
    }
  }
}

void ImageSupply::unpack(const std::vector<std::string>& names, const Deadline& deadline) {
  for_each(deadline, [&](const ContainerRuntime& runtime, const Deadline& while_present) {
    for (const auto& name : names) runtime.pull(name, while_present);
  });
}

void ImageSupply::for_each(const Deadline& deadline, const Work& work) {
  std::vector<Receiver> nodes;
  {
    const std::scoped_lock lock{mutex_};
    for (const auto& [name, node] : nodes_) nodes.push_back(node);
  }
  parallel_for_each(nodes, nodes.size(), [&](const Receiver& node) { perform(node, deadline, work); });
}

std::vector<RuntimeImage> ImageSupply::images(const Deadline& deadline) {
  std::mutex mutex;
  std::vector<RuntimeImage> all;
  for_each(deadline, [&](const ContainerRuntime& runtime, const Deadline& while_present) {
    const auto own = runtime.images(while_present);
    const std::scoped_lock lock{mutex};
    for (const auto& image : own) {
      auto same = std::ranges::find(all, image.id, &RuntimeImage::id);
      if (same == all.end()) same = all.insert(same, image);
      for (const auto& name : image.names) {
        if (std::ranges::count(same->names, name) == 0) same->names.push_back(name);
      }
    }
  });
  return all;
}

void ImageSupply::perform(const Receiver& node, const Deadline& deadline, const Work& work) {
  std::stop_source either;
  const auto stop = [&] { either.request_stop(); };
  const std::stop_callback on_withdrawal{node.presence.get_token(), stop};
  const std::stop_callback on_cancellation{deadline.stop(), stop};
  try {
    work(node.runtime, deadline.with_stop(either.get_token()));
  } catch (const std::exception&) {
    if (!node.presence.stop_requested()) throw;
    deadline.throw_if_cancelled();
  }
}

}  // namespace slipway::cluster
