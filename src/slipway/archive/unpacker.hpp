#pragma once

#include <map>

#include "slipway/archive/tar_reader.hpp"

namespace slipway::archive {

/// Unpacks archives that cannot be trusted into one directory.
///
/// It makes only directories and regular files, so no entry can lead a later one outside. A link to a file of
/// the archives becomes a copy, and any other link or device is left out. Calls throw `Error` for a path with
/// "..", and when all that was written passes `limit`.
class Unpacker {
 public:
  explicit Unpacker(Path directory, std::uint64_t limit = max_unpacked_bytes)
      : directory_{std::move(directory)}, limit_{limit} {}

  /// Takes what is under `prefix`, without that prefix. Returns the paths that were left out.
  std::vector<std::string> unpack(TarReader& reader, const Path& prefix = {});
  /// The same for an image's layer, whose whiteout files remove what earlier layers brought.
  void unpack_layer(TarReader& reader);

 private:
  using Links = std::map<Path, Path>;

  void add(TarReader& reader, const TarReader::Entry& entry, const Path& path, Links& links,
           const Path& prefix);
  std::vector<std::string> copy_links(const Links& links);
  void write(const Path& path, bool executable, const std::function<void(const ByteSink&)>& content);
  void make_directories(const Path& path);
  void count(std::uint64_t bytes);

  Path directory_;
  std::uint64_t limit_;
  std::uint64_t written_ = 0;
};

}  // namespace slipway::archive
