#pragma once

#include <cstdint>
#include <string>

namespace slipway::cluster {

/// A server that has ended unasked since its cluster was started, and that the cluster has outlived.
struct ServerRestarts {
  /// The program's name, such as "kubelet".
  std::string server;
  /// How often it has been started again.
  std::int64_t count = 0;
  /// False while it waits for its next start.
  bool running = false;
  /// How it last ended: "kubelet exited with code 1".
  std::string reason;
};

}  // namespace slipway::cluster
