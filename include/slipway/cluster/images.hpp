#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <stop_token>
#include <string>
#include <vector>

#include "slipway/base/duration.hpp"
#include "slipway/base/progress.hpp"
#include "slipway/kube/connection.hpp"

// What `slipway image pack` and `slipway image load` do. Each function blocks, may be called from any thread,
// and throws `Error` or `Cancelled`. An image's name is returned as "NAME:TAG@DIGEST", which a pod can use as
// it is.
namespace slipway::cluster {

/// An image of a program of this machine, with the shared libraries that it needs.
struct ProgramImage {
  /// It goes to the image's root under its own name, and is the entrypoint.
  std::filesystem::path program;
  std::string tag;
  std::vector<std::string> arguments;
  /// Absolute paths in the image, each with the file or directory to put there.
  std::map<std::filesystem::path, std::filesystem::path> additions;
  /// Each "NAME=VALUE".
  std::vector<std::string> environment;
  /// "UID" or "UID:GID".
  std::string user = "65532";
  /// An image to build on. One that was loaded into the node is not pulled.
  std::string base;
};

struct ImageOptions {
  Duration timeout = std::chrono::hours{1};
  Progress progress;
  std::stop_token stop;
};

/// Packs the image into the node of a cluster of Slipway's, where pods find it under any pull policy.
std::string pack_image(const kube::Connectable& cluster, const ProgramImage& image,
                       const ImageOptions& options = {});

/// Packs the image, and pushes it to the registry that its tag names.
std::string push_image(const ProgramImage& image, const ImageOptions& options = {});

/// Loads what `docker save` wrote, or an OCI archive, into such a node. A `tag` takes the place of the names
/// in an archive of one image.
std::vector<std::string> load_images(const kube::Connectable& cluster, const std::filesystem::path& archive,
                                     const std::string& tag = {}, const ImageOptions& options = {});

}  // namespace slipway::cluster
