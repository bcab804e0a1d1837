#pragma once

#include <map>
#include <optional>
#include <string>

#include "slipway/oci/image.hpp"

namespace slipway::test {

/// An image with a layer for each text.
oci::Image image_of(const std::vector<std::string>& texts,
                    const oci::Platform& platform = oci::Platform::host(),
                    oci::Packing packing = oci::Packing::gzip);

/// An archive's files, for a test to damage before it writes them.
using ImageFiles = std::map<std::string, std::string>;

/// As `docker save` wrote up to Docker 24.
ImageFiles docker_archive(const oci::Image& image, const std::string& name);
/// As Podman, buildx and later Dockers write: the images stand under an index of their own.
ImageFiles oci_archive(const std::vector<oci::Image>& images, const std::string& name);

/// An OCI layout of any shape. The `add` functions return an entry for an index.
class Layout {
 public:
  /// An empty `platform` states none.
  Json add(const oci::Image& image, const std::optional<oci::Platform>& platform);
  Json add_index(const JsonArray& entries);
  /// With these entries in index.json.
  ImageFiles files(const JsonArray& entries) const;

  static Json named(Json entry, const std::string& name);
  /// An entry whose image the layout lacks.
  static Json absent(const oci::Platform& platform);

 private:
  ImageFiles files_{{"oci-layout", R"({"imageLayoutVersion":"1.0.0"})"}};
};

/// Packed by the real tar.
std::string to_tar(const ImageFiles& files);

}  // namespace slipway::test
