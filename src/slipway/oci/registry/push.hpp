#pragma once

#include <span>

#include "slipway/base/progress.hpp"
#include "slipway/oci/image.hpp"
#include "slipway/oci/registry/credentials.hpp"

namespace slipway::oci {

/// What a push did with the blobs: the layers and the configuration.
struct PushReport {
  /// Of the manifest or index.
  std::string digest;
  std::size_t sent = 0;
  std::size_t mounted = 0;
  std::size_t present = 0;
  std::uint64_t bytes_sent = 0;
};

/// Sends the blobs that the repository lacks, several at a time, and the manifest last: the tag moves only
/// when all is there. An upload that fails is withdrawn. Throws `Error`, and `RegistryError` for a refusal.
PushReport push(const Image& image, const Reference& reference, const Progress& progress,
                const Deadline& deadline, const Access& access = {});

/// The same for one image of each platform, under an index.
PushReport push_index(std::span<const Image> images, const Reference& reference, const Progress& progress,
                      const Deadline& deadline, const Access& access = {});

}  // namespace slipway::oci
