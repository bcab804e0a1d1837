#pragma once

#include <string>
#include <vector>

#include "slipway/apply/manifest.hpp"
#include "slipway/apply/options.hpp"
#include "slipway/base/deadline.hpp"

namespace slipway::apply {

struct Source {
  enum class Kind {
    path,  ///< A file, a directory or a glob.
    tree,  ///< The same, with subdirectories.
    url,
    standard_input,
    text,
    kustomization,  ///< A directory or a git URL.
  };
  Kind kind;
  std::string value;

  /// What the argument of `-f` means.
  static Source from_argument(const std::string& argument);
};

/// Reads every object that matches the selector. Throws an `Error` that lists each problem with its file
/// and line, or says that there was no object at all.
std::vector<Manifest> load_manifests(const std::vector<Source>& sources, const Options& options,
                                     const Deadline& deadline);

}  // namespace slipway::apply
