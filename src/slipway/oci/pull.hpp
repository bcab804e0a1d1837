#pragma once

#include "slipway/base/progress.hpp"
#include "slipway/oci/image.hpp"

namespace slipway::oci {

/// Fetches an image's manifest and configuration; from an index, those for `platform`. A layer is fetched
/// only if it is opened. All is checked against its digest. Throws `Error`, and `RegistryError` for a
/// refusal.
Image pull(const Reference& reference, const Platform& platform, const Progress& progress,
           const Deadline& deadline);

/// The same for an image that holds only data. From an index it takes this machine's platform, else
/// linux/amd64.
Image pull_any_platform(const Reference& reference, const Progress& progress, const Deadline& deadline);

}  // namespace slipway::oci
