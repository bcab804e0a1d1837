#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "slipway/base/deadline.hpp"
#include "slipway/base/files.hpp"

namespace slipway::archive {

constexpr std::uint64_t max_unpacked_bytes = std::uint64_t{1} << 30;

/// Copies regular files out of a tar archive, plain or gzipped, and makes them executable.
///
/// `wanted` maps a file name, in whichever of the archive's directories, to where it goes. Paths and links
/// in the archive never decide where anything is written. A wanted name that is absent is passed over.
/// Throws `Error` for a damaged archive, or one that unpacks past `limit`.
void extract_programs(const Path& archive, const std::map<std::string, Path>& wanted,
                      const Deadline& deadline, std::uint64_t limit = max_unpacked_bytes);

}  // namespace slipway::archive
