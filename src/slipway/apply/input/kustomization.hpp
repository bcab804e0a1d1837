#pragma once

#include <string>

#include "slipway/base/fs/files.hpp"
#include "slipway/base/progress.hpp"

namespace slipway::apply {

/// The output of the real kustomize, which is installed if it is missing, for a directory or a git URL.
/// Throws an `Error` with its words.
std::string render_kustomization(const std::string& target, const Progress& progress,
                                 const Deadline& deadline);

/// Whether the directory has a kustomization that does more than list files which lie beside it. Throws
/// `Error` if that cannot be read.
bool needs_rendering(const Path& directory);

/// Whether the file is a kustomization, or configures the one beside it, and so holds no objects.
bool configures_kustomize(const Path& file);

}  // namespace slipway::apply
