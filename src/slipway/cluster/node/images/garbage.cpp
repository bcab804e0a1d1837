#include "slipway/cluster/node/images/garbage.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace slipway::cluster {
namespace {

using Digests = std::set<std::string>;

/// Marks what stays, and sweeps the rest: first in each repository, then among the blobs, then in containerd.
class GarbageFinder {
 public:
  GarbageFinder(const ImageInventory& inventory, const IsNeeded& is_needed, const Digests& claimed)
      : inventory_{inventory}, registry_{inventory.registry}, is_needed_{is_needed}, claimed_{claimed} {}

  Removals find() && {
    auto blobs = claimed_;
    for (const auto& [name, repository] : registry_.repositories) {
      kept_[name] = mark(name, repository);
      sweep(name, repository);
      blobs.insert(kept_[name].begin(), kept_[name].end());
    }
    for (const auto& digest : registry_.blobs) {
      if (!blobs.contains(digest)) garbage_.paths.push_back(blob_path(digest));
    }
    for (const auto& upload : registry_.uploads) {
      if (upload.is_abandoned) garbage_.paths.push_back(upload.path);
    }
    for (const auto& image : inventory_.runtime) sweep(image);
    for (const auto* notes : {&inventory_.notes, &std::as_const(garbage_.new_notes)}) {
      std::ranges::copy_if(*notes, std::back_inserter(garbage_.old_notes), [this](const ImageNote& note) {
        return !kept_[note.repository].contains(note.digest);
      });
    }
    return std::move(garbage_);
  }

 private:
  /// Adds a manifest, and all that it refers to.
  void keep(const std::string& repository, const std::string& digest, Digests& kept) const {
    const auto manifest = registry_.manifests.find(digest);
    if (!kept.insert(digest).second || manifest == registry_.manifests.end()) return;
    // An index that was loaded with it may have been pushed whole as well.
    for (const auto& index : inventory_.digests_of(repository, digest)) keep(repository, index, kept);
    kept.insert(manifest->second.config);
    kept.insert(manifest->second.layers.begin(), manifest->second.layers.end());
    for (const auto& child : manifest->second.children) keep(repository, child, kept);
  }

  Digests mark(const std::string& name, const StoredRepository& repository) {
    Digests kept;
    for (const auto& [tag, digest] : repository.tags) keep(name, digest, kept);
    for (const auto& digest : inventory_.pinned_in(name)) keep(name, digest, kept);
    std::vector<std::string> loose;
    std::ranges::set_difference(repository.manifests, kept, std::back_inserter(loose));
    for (const auto& digest : loose) {
      garbage_.new_notes.push_back({name, digest});
      auto handles = inventory_.digests_of(name, digest);
      if (const auto& id = registry_.manifests.at(digest).config; !id.empty()) handles.push_back(id);
      if (claimed_.contains(digest) || std::ranges::any_of(handles, is_needed_)) keep(name, digest, kept);
    }
    return kept;
  }

  void sweep(const std::string& name, const StoredRepository& repository) {
    const auto& kept = kept_.at(name);
    for (const auto& digest : repository.manifests) {
      if (!kept.contains(digest)) garbage_.paths.push_back(manifest_link_path(name, digest));
    }
    for (const auto& [tag, digests] : repository.history) {
      for (const auto& digest : digests) {
        if (!kept.contains(digest)) garbage_.paths.push_back(history_path(name, tag, digest));
      }
    }
    for (const auto& digest : repository.blobs) {
      // No manifest ever settles the claim to an index that was uploaded as a blob.
      const bool is_claimed = claimed_.contains(digest) && !is_loaded_index(digest);
      if (!kept.contains(digest) && !is_claimed) garbage_.paths.push_back(blob_link_path(name, digest));
    }
    const bool is_spoken_for =
        std::ranges::any_of(claimed_, [this](const auto& each) { return !is_loaded_index(each); });
    if (kept.empty() && !is_spoken_for) {
      std::ranges::move(repository_content_paths(name), std::back_inserter(garbage_.paths));
    }
  }

  bool is_loaded_index(const std::string& digest) const {
    return std::ranges::any_of(inventory_.notes, [&](const ImageNote& note) {
      return std::ranges::count(note.indexes, digest) > 0;
    });
  }

  /// A push moves a tag of the cluster's registry, and containerd does not hear of that.
  bool has_moved(const oci::Reference& tag, const RuntimeImage& image) const {
    const auto stored = registry_.repositories.find(tag.repository);
    if (tag.registry != inventory_.routes.registry() || stored == registry_.repositories.end()) return false;
    const auto now = stored->second.tags.find(tag.tag);
    return now != stored->second.tags.end() &&
           std::ranges::none_of(image.names,
                                [&](const std::string& each) { return each.ends_with(now->second); });
  }

  void sweep(const RuntimeImage& image) {
    bool stays = false;
    std::vector handles{image.id};
    std::vector<std::string> dead_names;
    for (const auto& text : image.names) {
      const auto name = inventory_.routes.canonical(text);
      if (!name || name->digest.empty()) {
        stays = stays || !name || !has_moved(*name, image);
        if (name) handles.push_back(name->to_string());
        continue;
      }
      const auto repository = inventory_.routes.repository_of(*name);
      const bool is_kept = kept_[repository].contains(name->digest);
      stays = stays || is_kept;
      handles.push_back(name->digest);
      if (!is_kept && is_stored(repository, name->digest)) dead_names.push_back(text);
    }
    if (stays || std::ranges::any_of(handles, is_needed_)) {
      std::ranges::move(dead_names, std::back_inserter(garbage_.runtime_names));
    } else {
      garbage_.runtime_images.push_back(image.id);
    }
  }

  bool is_stored(const std::string& repository, const std::string& digest) const {
    const auto stored = registry_.repositories.find(repository);
    return stored != registry_.repositories.end() &&
           (stored->second.manifests.contains(digest) || stored->second.blobs.contains(digest));
  }

  const ImageInventory& inventory_;
  const RegistryContents& registry_;
  const IsNeeded& is_needed_;
  const Digests& claimed_;
  /// The manifests and blobs that stay, by repository.
  std::map<std::string, Digests> kept_;
  Removals garbage_;
};

}  // namespace

Removals find_garbage(const ImageInventory& inventory, const IsNeeded& is_needed, const Digests& claimed) {
  return GarbageFinder{inventory, is_needed, claimed}.find();
}

}  // namespace slipway::cluster
