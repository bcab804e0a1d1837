#pragma once

#include <optional>

#include "slipway/base/duration.hpp"

namespace slipway::cluster {

/// What a server is to its cluster.
enum class Role {
  auxiliary,  ///< The cluster is of use without it, so it is never given up.
  vital,      ///< The cluster ends if it fails for good.
};

/// Decides whether and when one server is started again.
class RestartPolicy {
 public:
  /// The pause before the next start of a server that ran for `lifetime`, or nothing if it has failed for
  /// good. While the cluster `is_starting`, a quick exit most likely means a wrong flag, and someone is
  /// waiting to hear of it.
  std::optional<Duration> after_exit(Role role, Duration lifetime, bool is_starting);

 private:
  int quick_exits_ = 0;
};

}  // namespace slipway::cluster
