#pragma once

#include <functional>

#include "slipway/base/deadline.hpp"
#include "slipway/document/json.hpp"
#include "slipway/kube/client.hpp"

namespace slipway::cluster {

/// Fills a new spare. Throws `Error`.
using Preloader = std::function<void(kube::Client& client, const Json& preload, const Deadline& deadline)>;

/// The life of a pool's process; pool.hpp has its protocol. Call it on the main thread, before any other is
/// started. Returns once its spares are gone.
void keep_pool(const std::string& id, const Preloader& preloader);

}  // namespace slipway::cluster
