#pragma once

#include <optional>
#include <string>
#include <vector>

#include "slipway/base/progress.hpp"
#include "slipway/oci/store.hpp"

namespace slipway::oci {

struct BuildOptions {
  Path context;
  /// By default the context's Dockerfile or Containerfile.
  Path file;
  /// Each "NAME=VALUE", or "NAME" for that variable's value.
  std::vector<std::string> arguments;
  std::string target;
  std::optional<Platform> platform;
  /// Flags of `buildah build`, each with its value.
  std::vector<std::string> more_flags;
  /// Receives what the build prints, line by line. Without it, a failure quotes the last lines.
  std::function<void(std::string_view)> on_line;
  Progress progress;
};

/// Builds an image with the real buildah, whose layers stay in the cache. A base is looked for in `store`
/// first. A build that changes nothing gives the same image. Throws `Error`.
Image build_dockerfile(const BuildOptions& options, const Store& store, const Deadline& deadline);

/// Empties that cache. Its files belong to many users, so `rm` cannot. Throws `Error`.
void clear_build_cache(const Progress& progress, const Deadline& deadline);

}  // namespace slipway::oci
