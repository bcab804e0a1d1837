#pragma once

#include <string>

namespace slipway::apply {

/// Where manifests come from.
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

}  // namespace slipway::apply
