#pragma once

#include <map>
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

/// Packed by the real tar.
std::string to_tar(const ImageFiles& files);

}  // namespace slipway::test
