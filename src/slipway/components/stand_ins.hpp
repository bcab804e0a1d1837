#pragma once

#include <array>
#include <optional>
#include <string>

#include "slipway/base/fs/files.hpp"
#include "slipway/document/json.hpp"

namespace slipway::components {

/// A directory in which `etcd`, `kube-apiserver` and `kubectl` are links to the `slipway` program, which
/// stands before the real ones. Calls throw `Error`.
struct StandIns {
  /// Empty leaves the choice to the time of each start.
  std::string kubernetes_version;
  /// The real programs that are settled, each with its path.
  StringMap programs;

  /// Nothing for any other directory.
  static std::optional<StandIns> in(const Path& directory);
  /// Makes the directory, or mends it.
  void write(const Path& directory, const Path& slipway) const;
  Json to_json() const;
};

/// envtest's programs.
constexpr std::array<std::string_view, 3> stand_in_names{"etcd", "kube-apiserver", "kubectl"};

}  // namespace slipway::components
