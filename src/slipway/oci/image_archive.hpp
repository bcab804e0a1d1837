#pragma once

#include <string>
#include <vector>

#include "slipway/base/progress.hpp"
#include "slipway/oci/image.hpp"

namespace slipway::oci {

struct ArchivedImage {
  /// It may have none.
  std::vector<Reference> names;
  Image image;
};

/// Reads what `docker save` writes, or an OCI layout in a tar archive, from a file or a pipe. From an index
/// it takes the image for `platform`. Everything has been checked against its digest when this returns, and
/// the content waits on disk, not in memory. `name` is for messages. Throws `Error`.
std::vector<ArchivedImage> read_image_archive(int fd, const std::string& name, const Platform& platform,
                                              const Progress& progress, const Deadline& deadline);

/// Gives the only image `tag` in place of its own names. Throws `Error` if one is then without a name.
std::vector<ArchivedImage> with_names(std::vector<ArchivedImage> images, const std::string& name,
                                      const std::optional<Reference>& tag);

}  // namespace slipway::oci
