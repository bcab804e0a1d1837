#pragma once

#include "slipway/base/progress.hpp"
#include "slipway/function/build/store.hpp"
#include "slipway/oci/image.hpp"
#include "slipway/oci/registry/credentials.hpp"

namespace slipway::function {

/// A layer that can be found again by a later process: in a store, or in a base image's repository.
struct StoredLayer {
  oci::Descriptor descriptor;
  std::string diff_id;
  /// One of the two is empty.
  Path file;
  std::string repository;

  /// Packs `files()`, unless `store` has a layer for the key. Nothing if there are no files. Throws `Error`.
  static std::optional<StoredLayer> make(const Store& store, const std::string& key,
                                         const std::function<archive::Tree()>& files, oci::Packing packing,
                                         const Deadline& deadline);

  /// The same for a layer that is packed already.
  static StoredLayer keep(const Store& store, const oci::Layer& layer, oci::Packing packing,
                          const Deadline& deadline);
  /// False if its store has lost it.
  bool is_there() const;
};

struct StoredImage {
  Json config;
  std::vector<StoredLayer> layers;
  /// So many of the last layers have the project's files and its program, and nothing else.
  std::size_t own_layers = 0;

  static StoredImage from_json(const Json& json);
  Json to_json() const;

  /// A layer of a base is downloaded only if it is opened, and only once for all projects.
  oci::Image open(const oci::Access& access, const Progress& progress) const;
};

}  // namespace slipway::function
