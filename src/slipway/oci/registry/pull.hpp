#pragma once

#include "slipway/base/progress.hpp"
#include "slipway/oci/image.hpp"
#include "slipway/oci/registry/credentials.hpp"

namespace slipway::oci {

/// Fetches an image's manifest and configuration; from an index, those for `platform`. A layer is fetched
/// only if it is opened. All is checked against its digest. Throws `Error`, and `RegistryError` for a
/// refusal.
Image pull(const Reference& reference, const Platform& platform, const Progress& progress,
           const Deadline& deadline, const Access& access = {});

/// The same for an image that holds only data. From an index it takes this machine's platform, else
/// linux/amd64.
Image pull_any_platform(const Reference& reference, const Progress& progress, const Deadline& deadline);

/// One blob of a repository. Nothing is sent until it is opened.
BlobPtr remote_blob(const Reference& repository, const Descriptor& descriptor, const Progress& progress,
                    const Access& access = {});

/// The digest of the manifest or index that `reference` names, or nothing if the registry has none.
std::optional<std::string> find_digest(const Reference& reference, const Deadline& deadline,
                                       const Access& access = {});

}  // namespace slipway::oci
