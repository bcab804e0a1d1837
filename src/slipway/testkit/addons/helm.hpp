#pragma once

#include "slipway/apply/input/manifest.hpp"
#include "slipway/base/fs/files.hpp"
#include "slipway/testkit/addon.hpp"

namespace slipway::testkit {

/// One release, handled by the real helm, which is installed if it is missing. Calls throw an `Error` with
/// helm's words.
struct HelmRelease {
  std::string name;
  std::string namespace_name;

  static Path program(const Progress& progress, const std::stop_token& stop);

  /// Installs or upgrades it.
  void install(const AddonDefinition::Chart& chart, const std::string& version,
               const AddonContext& context) const;
  /// None if it is not installed.
  std::vector<apply::Manifest> objects(const AddonContext& context) const;
  void uninstall(const AddonContext& context) const;
};

}  // namespace slipway::testkit
