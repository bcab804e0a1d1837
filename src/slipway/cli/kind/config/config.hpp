#pragma once

#include <string>
#include <vector>

#include "slipway/base/fs/files.hpp"
#include "slipway/base/progress.hpp"
#include "slipway/cluster/options.hpp"

namespace slipway::cli {

/// What a configuration of kind's asks for, in Slipway's terms.
struct KindConfig {
  /// What a command line says. It beats the file.
  struct Overrides {
    std::string name;
    /// Of Kubernetes.
    std::string version;
    /// The cluster is kept under its name, and so has a directory that is known beforehand.
    bool is_named = true;
  };

  std::string name;
  cluster::Options options;
  /// The settings that have no effect here, or that are met in another way.
  std::vector<std::string> notes;

  /// Throws an `Error` with the line of each setting that cannot be honoured. `file` names the bytes in
  /// messages.
  static KindConfig read(const std::string& bytes, const std::string& file, const Overrides& overrides);
  /// What kind makes without a file.
  static KindConfig usual(const Overrides& overrides);
  /// Whether a file is meant for kind, and is no slipway.yaml.
  static bool is_in(const std::string& bytes);

  /// Tells the notes. As Docker does, it makes the directories that are to be mounted and are missing.
  void prepare(const Progress& progress) const;
};

/// The version in an image's tag, as in "kindest/node:v1.34.3". Throws `Error`.
std::string version_of_node_image(const std::string& image);

/// Throws `Error` unless kind would take the name.
void check_kind_name(const std::string& name);

}  // namespace slipway::cli
