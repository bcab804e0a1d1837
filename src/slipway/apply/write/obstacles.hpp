#pragma once

#include "slipway/kube/api_error.hpp"

namespace slipway::apply {

/// Why a refusal may not be the server's last word.
enum class Obstacle {
  none,
  /// A webhook does not answer yet. Its pods may be in a later stage of the same input.
  webhook,
  /// A controller has yet to make something, such as a new namespace's default service account.
  controller,
  /// The server's caches may not yet hold what an earlier stage wrote. That takes moments.
  cache,
};

/// `definition_changed`: the CRD of the object's kind was written in this run.
Obstacle obstacle_in(const kube::Status& status, bool definition_changed);

}  // namespace slipway::apply
