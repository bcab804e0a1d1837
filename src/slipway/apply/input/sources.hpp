#pragma once

#include <string>
#include <vector>

#include "slipway/apply/input/manifest.hpp"
#include "slipway/apply/options.hpp"
#include "slipway/apply/source.hpp"
#include "slipway/base/deadline.hpp"

namespace slipway::apply {

/// What kustomize's own files mean in a directory that is given as a path.
enum class KustomizeFiles {
  refuse,  ///< The user has mistaken -f for -k.
  follow,  ///< They say what the directory holds, as in a kubebuilder project.
};

/// Reads every object that matches the selector. Throws an `Error` that lists each problem with its file
/// and line, or says that there was no object at all. With an ApplySet, each source must yield an object,
/// unless `allow_empty` is set.
std::vector<Manifest> load_manifests(const std::vector<Source>& sources, const Options& options,
                                     const Deadline& deadline,
                                     KustomizeFiles kustomize_files = KustomizeFiles::refuse);

}  // namespace slipway::apply
