#pragma once

#include <map>
#include <string>

#include "slipway/archive/tar_reader.hpp"

namespace slipway::archive {

/// Copies regular files out of a tar archive, and makes them executable.
///
/// `wanted` maps a file name, in whichever of the archive's directories, to where it goes. A wanted name that
/// is absent is passed over. Throws as `TarReader` does.
void extract_programs(const Path& archive, const std::map<std::string, Path>& wanted,
                      const Deadline& deadline, std::uint64_t limit = max_unpacked_bytes);

}  // namespace slipway::archive
