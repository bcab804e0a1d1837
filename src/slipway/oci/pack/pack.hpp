#pragma once

#include <optional>
#include <string>
#include <vector>

#include "slipway/base/progress.hpp"
#include "slipway/oci/image.hpp"

namespace slipway::oci {

struct PackOptions {
  /// A file or directory of this machine, and its absolute path in the image.
  struct Addition {
    Path source;
    Path destination;
  };

  /// It goes to the image's root under its own name, and is the entrypoint.
  Path program;
  std::vector<std::string> arguments;
  std::vector<Addition> additions;
  /// "UID" or "UID:GID".
  std::string user = "65532";
  /// Each "NAME=VALUE".
  std::vector<std::string> environment;
  /// Gives the image to build on, for the program's platform.
  std::function<Image(const Platform&)> base;
  Packing packing = Packing::gzip;
  Progress progress;
};

/// Makes an image of a program and the shared libraries that it needs. The layers go from what changes least
/// to what changes most: the base or a few files in its place, the libraries, each addition, the program.
///
/// A base's programs need the base's own libraries. So on a base, ours stand apart, and the entrypoint starts
/// the program through its loader. Throws `Error`.
Image pack(const PackOptions& options, const Deadline& deadline);

}  // namespace slipway::oci
