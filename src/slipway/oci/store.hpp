#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "slipway/base/fs/file_lock.hpp"
#include "slipway/oci/image.hpp"

namespace slipway::oci {

struct NamedImage {
  Reference name;
  Image image;
  /// When the store last got it, under any name.
  std::chrono::system_clock::time_point time;

  /// Of its layers, as they are stored.
  std::uint64_t size() const;
  /// The digest of its configuration, which is the same however its layers are compressed.
  const std::string& id() const { return image.config_blob->descriptor().digest; }
};

/// The user's own images, by name: an OCI layout in the state directory. Several processes may use it at
/// once, and any may be killed. An image that was found stays readable when it is removed. Calls throw
/// `Error`.
class Store {
 public:
  explicit Store(Deadline deadline);

  /// In the order of their names. Their layers cannot be opened.
  std::vector<NamedImage> list() const;
  std::optional<NamedImage> find(const Reference& name) const;
  /// Also throws if there is none.
  NamedImage get(const Reference& name) const;
  /// Takes the place of the images that had these names, each of which has a tag or a digest, but not both.
  void add(const Image& image, std::span<const Reference> names) const;
  /// Takes all of `names` away, or none.
  void remove(std::span<const Reference> names) const;

 private:
  using Index = std::map<Reference, Descriptor>;

  FileLock lock() const;
  Path file_of(const std::string& digest) const;
  Index read_index() const;
  Image read_image(const Descriptor& manifest, bool opens_layers) const;
  void write_blob(const Blob& blob) const;
  void commit(const Index& index) const;

  Path directory_;
  Deadline deadline_;
};

/// Writes a tar archive that is an OCI layout, and that `docker load` reads too. Throws `Error`.
void write_image_archive(std::span<const NamedImage> images, const ByteSink& sink, const Deadline& deadline);

}  // namespace slipway::oci
