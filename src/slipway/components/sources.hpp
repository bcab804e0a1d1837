#pragma once

#include <optional>
#include <string>

#include "slipway/base/progress.hpp"
#include "slipway/components/catalog.hpp"

namespace slipway::components {

struct FetchRequest {
  const Program& program;
  /// The release wanted. Without one, the source picks.
  std::optional<Version> version;
  /// The Kubernetes release that the program is for.
  Version kubernetes;
  /// An empty private directory. The program goes here under its name, and so may others of the catalog
  /// that came with it. Shared libraries that the host lacks go into "lib".
  Path directory;
};

/// micromamba, mamba or conda, if one is on `PATH`.
std::optional<Path> find_conda();
void fetch_from_conda(const Path& conda, const FetchRequest& request, const Deadline& deadline);

/// Downloads and unpacks the host's own release of the package, without root. If the system's package lists
/// are missing or stale, it keeps its own in `lists`.
void fetch_from_debian(const FetchRequest& request, const Path& lists, const Deadline& deadline);

/// With a `mirror`, https://HOST/PATH is fetched as MIRROR/HOST/PATH.
void fetch_from_makers(const std::string& mirror, const FetchRequest& request, const Progress& progress,
                       const Deadline& deadline);

}  // namespace slipway::components
