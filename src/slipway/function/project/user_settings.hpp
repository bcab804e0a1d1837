#pragma once

#include <string>

#include "slipway/base/fs/files.hpp"
#include "slipway/base/progress.hpp"

namespace slipway::function {

/// func's global configuration: the defaults for what neither a flag nor func.yaml says.
struct UserSettings {
  std::string builder;
  std::string deployer;
  std::string language;
  std::string namespace_name;
  std::string registry;
  bool registry_insecure = false;
  bool confirm = false;
  bool verbose = false;

  /// `func` in XDG's configuration directory.
  static Path directory();
  /// Reads `FUNC_CONFIG_FILE`, else config.yaml there, if it exists. Throws `Error`.
  static UserSettings read(const Progress& progress);
};

}  // namespace slipway::function
