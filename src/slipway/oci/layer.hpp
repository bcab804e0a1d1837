#pragma once

#include "slipway/archive/tar_writer.hpp"
#include "slipway/oci/blob.hpp"

namespace slipway::oci {

struct Layer {
  BlobPtr blob;
  /// The digest of the tar archive, without compression.
  std::string diff_id;
};

enum class Packing {
  plain,  ///< For a registry on this machine, where compressing takes longer than copying.
  gzip,
};

struct WrittenLayer {
  Descriptor descriptor;
  std::string diff_id;
};

/// Gives a layer's bytes to `sink`. Throws `Error`.
WrittenLayer write_layer(const archive::Tree& tree, Packing packing,
                         const std::function<void(std::string_view)>& sink, const Deadline& deadline);

/// The same files give the same digest. A layer that was compressed before is only hashed: it is compressed
/// again if a registry turns out to lack it. Throws `Error`.
Layer make_layer(archive::Tree tree, Packing packing, const Deadline& deadline);

/// A plain layer with gzip, and any other as it is. Throws `Error`.
Layer compressed(Layer layer, const Deadline& deadline);

}  // namespace slipway::oci
