#pragma once

#include <filesystem>

#include "slipway/testkit/addon.hpp"

namespace slipway::testkit {

struct DiagnosticsOptions {
  /// Leaves out the objects and logs of other namespaces.
  std::string namespace_name;
  /// Why they are written, for summary.txt.
  std::string occasion;
  /// Those that are written in C++.
  Addons addons;
  Patience patience{std::chrono::minutes{2}};
};

/// What `SLIPWAY_DIAGNOSTICS_DIR` names, else `fallback`.
std::filesystem::path diagnostics_directory(const std::filesystem::path& fallback);

/// Writes a cluster's objects, events and pods' logs, its addons' state and, if it is Slipway's, its servers'
/// logs, into a new directory below `parent`, and returns that. Secrets' values are hidden. What cannot be
/// read is noted in errors.txt, so it throws only `Cancelled`, and `Error` if nothing can be written.
std::filesystem::path write_diagnostics(kube::Client& client, const std::filesystem::path& parent,
                                        const DiagnosticsOptions& options = {});

}  // namespace slipway::testkit
