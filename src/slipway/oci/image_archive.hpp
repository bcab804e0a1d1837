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
  /// The indexes that lead to it, innermost first. Their other platforms' images are left out.
  std::vector<Document> indexes;

  /// The manifest's, and then the indexes'.
  std::vector<std::string> digests() const;
};

/// Reads what `docker save` writes, or an OCI layout in a tar archive, from a file or a pipe. From an index
/// it takes the best image for `platform` that the archive holds. Everything has been checked against its
/// digest when this returns, and the content waits on disk, not in memory. `name` is for messages. Throws
/// `Error`.
std::vector<ArchivedImage> read_image_archive(int fd, const std::string& name, const Platform& platform,
                                              const Progress& progress, const Deadline& deadline);

/// Gives the only image `tag` in place of its own names. Throws `Error` if one is then without a name, or has
/// a name with another image's digest.
std::vector<ArchivedImage> with_names(std::vector<ArchivedImage> images, const std::string& name,
                                      const std::optional<Reference>& tag);

}  // namespace slipway::oci
