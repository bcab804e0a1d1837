#pragma once

#include <optional>
#include <string>
#include <vector>

#include "slipway/base/deadline.hpp"
#include "slipway/base/fs/files.hpp"

// Paths here are relative to the bundle, so that a message is the same on this machine and in a pod.
namespace slipway::scorecard {

/// The files below `folder`, in name order, without those whose name or directory starts with a dot.
std::vector<Path> visible_files(const Path& root, const Path& folder = {});

/// Throws an `Error` for a link below `folder`, hidden or not, that leads to a directory or to nothing.
void require_links_to_files(const Path& root, const Path& folder);

/// A folder that an annotation names, made plain. Nothing if it leads out of the bundle.
std::optional<Path> inside_bundle(const Path& folder);

/// The whole directory as a gzipped tar archive that fits in a ConfigMap. Throws an `Error` that names a
/// link, or gives the size and the largest files.
std::string pack_for_config_map(const Path& root, const Deadline& deadline);

/// How many bytes gzip makes of these at its usual level.
std::size_t gzipped_size(std::string_view bytes);

}  // namespace slipway::scorecard
