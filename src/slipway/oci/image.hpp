#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "slipway/oci/layer.hpp"

namespace slipway::oci {

/// The largest manifest, index or configuration that is read.
constexpr std::size_t largest_document = 4 * mebibyte;

struct Platform {
  std::string os = "linux";
  std::string architecture;
  /// "v7", for a 32-bit Arm.
  std::string variant;

  static Platform host();
  /// Reads "linux/arm64", "linux/arm/v7" or "arm64". Throws `Error`.
  static Platform parse(std::string_view text);
  /// From an image's configuration, or the `platform` of an index's entry.
  static Platform from_json(const Json& json);
  /// "linux/amd64".
  std::string to_string() const;
  JsonObject to_json() const;
  /// Whether an image for this platform is one for `wanted`. An earlier variant serves a later one, and a
  /// variant counts only if both state one.
  bool serves(const Platform& wanted) const;
  /// Whether this machine's processor can run it.
  bool runs_on_host() const;

  auto operator<=>(const Platform&) const = default;
};

/// A manifest or an index, as the exact bytes that its digest names.
struct Document {
  std::string media_type;
  std::string text;

  /// Takes the media type from the text, which may leave it out. Throws `Error` for anything else.
  static Document parse(std::string text);
  Descriptor descriptor() const { return Descriptor::of(media_type, text); }
  bool is_index() const;
};

/// An image for one platform. Copies share their blobs.
struct Image {
  Document manifest;
  BlobPtr config_blob;
  Json config;
  std::vector<Layer> layers;

  /// Makes the manifest, and sets the configuration's list of layers.
  static Image assemble(Json config, std::vector<Layer> layers);
  /// Makes the manifest, and keeps the configuration's bytes, whose digest is the image's ID.
  static Image assemble(BlobPtr config_blob, std::vector<Layer> layers, const Deadline& deadline);
  /// Keeps `manifest` as it is. Only the configuration is opened. Throws `Error`.
  static Image from_manifest(Document manifest, const std::function<BlobPtr(const Descriptor&)>& find_blob,
                             const Deadline& deadline);

  Platform platform() const { return Platform::from_json(config); }
  std::string digest() const { return manifest.descriptor().digest; }
};

Document make_index(std::span<const Image> images);

/// Those of an index's entries that may serve `platform`, best first. As in containerd, its own variant
/// leads, then come the earlier ones, and then entries that state no platform. Later variants, which
/// containerd never takes, are last.
std::vector<Json> entries_for(std::span<const Json> entries, const Platform& platform);

/// The best entry of an index for `platform`. Throws an `Error` that names the platforms that it has.
Descriptor select_platform(const Document& index, const Platform& platform);

}  // namespace slipway::oci
