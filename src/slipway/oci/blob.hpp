#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "slipway/base/crypto/digest.hpp"
#include "slipway/base/fs/spool.hpp"
#include "slipway/document/json.hpp"
#include "slipway/oci/reference.hpp"

namespace slipway::oci {

namespace media_type {
constexpr std::string_view index = "application/vnd.oci.image.index.v1+json";
constexpr std::string_view manifest = "application/vnd.oci.image.manifest.v1+json";
constexpr std::string_view config = "application/vnd.oci.image.config.v1+json";
constexpr std::string_view plain_layer = "application/vnd.oci.image.layer.v1.tar";
constexpr std::string_view gzip_layer = "application/vnd.oci.image.layer.v1.tar+gzip";
constexpr std::string_view zstd_layer = "application/vnd.oci.image.layer.v1.tar+zstd";
constexpr std::string_view docker_index = "application/vnd.docker.distribution.manifest.list.v2+json";
constexpr std::string_view docker_manifest = "application/vnd.docker.distribution.manifest.v2+json";
constexpr std::string_view docker_gzip_layer = "application/vnd.docker.image.rootfs.diff.tar.gzip";
constexpr std::string_view docker_plain_layer = "application/vnd.docker.image.rootfs.diff.tar";
}  // namespace media_type

/// Names content by its digest.
struct Descriptor {
  std::string media_type;
  std::string digest;
  std::uint64_t size = 0;

  static Descriptor of(std::string_view media_type, std::string_view content);
  /// Throws `Error`.
  static Descriptor from_json(const Json& json);
  JsonObject to_json() const;

  /// Throws an `Error` unless `actual` is the same content.
  void require_match(const Descriptor& actual) const;
};

/// Works out the descriptor of a stream.
class Digester {
 public:
  void add(std::string_view bytes);
  std::uint64_t size() const { return size_; }
  /// Call it once.
  Descriptor finish(std::string_view media_type = {});

 private:
  Hasher hasher_{Hasher::Algorithm::sha256};
  std::uint64_t size_ = 0;
};

/// A layer or a configuration. Its bytes are made or fetched only if someone opens it.
class Blob {
 public:
  virtual ~Blob() = default;

  /// No I/O.
  virtual const Descriptor& descriptor() const = 0;
  /// The bytes, already checked against the descriptor. Thread-safe. Throws `Error`.
  virtual FileSlice open(const Deadline& deadline) const = 0;
  /// A repository that has it, from which the same registry can mount it.
  virtual std::optional<Reference> origin() const { return std::nullopt; }
};

using BlobPtr = std::shared_ptr<const Blob>;

/// The caller has checked that `content` is what `descriptor` names.
BlobPtr stored_blob(Descriptor descriptor, FileSlice content);
BlobPtr text_blob(std::string_view media_type, std::string_view text);

}  // namespace slipway::oci
