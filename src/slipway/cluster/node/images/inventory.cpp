#include "slipway/cluster/node/images/inventory.hpp"

#include <algorithm>

#include "slipway/cluster/state/node_layout.hpp"

namespace slipway::cluster {
namespace {

std::set<std::string> children_in(const StoredRepository& repository, const RegistryContents& registry) {
  std::set<std::string> children;
  for (const auto& digest : repository.manifests) {
    const auto& listed = registry.manifests.at(digest).children;
    children.insert(listed.begin(), listed.end());
  }
  return children;
}

std::vector<NodeImage> list_repository(const ImageInventory& inventory, const std::string& repository) {
  const auto& manifests = inventory.registry.manifests;
  const auto& stored = inventory.registry.repositories.at(repository);
  const auto name = inventory.routes.name_of(repository);
  std::vector<NodeImage> images;
  const auto add = [&](const std::string& tag, const std::string& digest) {
    NodeImage image{{name.registry, name.repository, tag, tag.empty() ? digest : ""},
                    inventory.digests_of(repository, digest),
                    manifests.at(digest).size};
    for (const auto& child : manifests.at(digest).children) {
      image.digests.push_back(child);
      if (manifests.contains(child)) image.size += manifests.at(child).size;
    }
    images.push_back(std::move(image));
  };

  auto shown = children_in(stored, inventory.registry);
  for (const auto& [tag, digest] : stored.tags) {
    add(tag, digest);
    shown.insert(digest);
  }
  const auto pinned = inventory.pinned_in(repository);
  for (const auto& digest : stored.manifests) {
    if (!shown.contains(digest) || pinned.contains(digest)) add({}, digest);
  }
  return images;
}

/// Adds the names that containerd alone has, as those of an image that a pod has pulled from elsewhere.
void list_pulled(const RuntimeImage& image, const ImageRoutes& routes, std::vector<NodeImage>& images) {
  std::vector<oci::Reference> names;
  for (const auto& text : image.names) {
    if (auto name = routes.canonical(text)) names.push_back(std::move(*name));
  }
  std::ranges::stable_partition(names, [](const oci::Reference& name) { return !name.tag.empty(); });
  for (const auto& name : names) {
    if (std::ranges::any_of(images, [&](const NodeImage& each) { return each.is_called(name); })) continue;
    NodeImage added{.name = name, .size = image.size};
    for (const auto& other : names) {
      if (other.tag.empty() && (name.tag.empty() ? other == name : other.name() == name.name())) {
        added.digests.push_back(other.digest);
      }
    }
    if (added.digests.empty()) added.digests.push_back(image.id);
    images.push_back(std::move(added));
  }
}

}  // namespace

std::vector<std::string> ImageInventory::digests_of(const std::string& repository,
                                                    const std::string& manifest) const {
  std::vector digests{manifest};
  for (const auto& note : notes) {
    if (note.digest != manifest || note.repository != repository) continue;
    for (const auto& index : note.indexes) {
      if (std::ranges::count(digests, index) == 0) digests.push_back(index);
    }
  }
  return digests;
}

std::set<std::string> ImageInventory::pinned_in(const std::string& repository) const {
  const auto& stored = registry.repositories.at(repository);
  auto pinned = stored.manifests;
  for (const auto& child : children_in(stored, registry)) pinned.erase(child);
  for (const auto& [tag, digests] : stored.history) {
    for (const auto& digest : digests) pinned.erase(digest);
  }
  for (const auto& note : notes) {
    if (note.repository == repository) pinned.erase(note.digest);
  }
  for (const auto& note : notes) {
    if (note.repository == repository && note.pinned && stored.manifests.contains(note.digest))
      pinned.insert(note.digest);
  }
  return pinned;
}

std::vector<NodeImage> ImageInventory::list() const {
  std::vector<NodeImage> images;
  for (const auto& [repository, stored] : registry.repositories) {
    std::ranges::move(list_repository(*this, repository), std::back_inserter(images));
  }
  for (const auto& image : runtime) list_pulled(image, routes, images);
  // That one is a part of the node.
  std::erase_if(images, [pause = oci::Reference::parse(node_layout::pause_image).name()](
                            const NodeImage& each) { return each.name.name() == pause; });
  std::ranges::sort(images, {}, [](const NodeImage& each) { return each.name.to_string(); });
  return images;
}

StringMap ImageInventory::loaded_names() const {
  StringMap names;
  for (const auto& [repository, stored] : registry.repositories) {
    const auto name = routes.name_of(repository);
    std::set<std::string> loaded;
    for (const auto& note : notes) {
      if (note.repository == repository && stored.manifests.contains(note.digest)) loaded.insert(note.digest);
    }
    for (const auto& alias : routes.aliases_of(name)) {
      for (const auto& manifest : loaded) {
        for (const auto& digest : digests_of(repository, manifest))
          names[alias.at(digest).to_string()] = digest;
      }
      // Release 0.1 kept no notes, but only a load puts an image on a shelf.
      for (const auto& [tag, digest] : stored.tags) {
        if (loaded.contains(digest) || name.registry != routes.registry())
          names[alias.name() + ":" + tag] = digest;
      }
    }
  }
  return names;
}

Removals ImageInventory::removal_of(const NodeImage& image) const {
  const auto& name = image.name;
  const auto repository = routes.repository_of(name);
  const auto stored = registry.repositories.find(repository);
  Removals removals;
  if (name.tag.empty()) {
    if (stored != registry.repositories.end()) removals.new_notes.push_back({repository, name.digest});
    std::ranges::copy_if(notes, std::back_inserter(removals.old_notes), [&](const ImageNote& note) {
      return note.pinned && note.repository == repository && note.digest == name.digest;
    });
    return removals;
  }

  if (stored != registry.repositories.end() && stored->second.history.contains(name.tag)) {
    for (const auto& digest : stored->second.history.at(name.tag))
      removals.new_notes.push_back({repository, digest});
    removals.paths.push_back(tag_path(repository, name.tag));
  }
  for (const auto& each : runtime) {
    std::ranges::copy_if(each.names, std::back_inserter(removals.runtime_names),
                         [&](const std::string& text) { return routes.canonical(text) == name; });
  }
  return removals;
}

}  // namespace slipway::cluster
