#pragma once

#include <functional>

#include "slipway/apply/plan.hpp"

// How every operation sends its requests, so that a report says exactly what landed.
namespace slipway::apply {

/// Sends a request that changes `target`. If no answer comes, its action is left as `unknown`.
net::Response send_write(const Operation& operation, Target& target, const kube::Call& call);

/// Calls `work` with the position of every target, many at a time. An `Error` becomes that target's
/// failure and the others go on; a timeout or a cancellation ends them all.
void for_each_target(const Operation& operation, const Targets& targets,
                     const std::function<void(std::size_t)>& work);

}  // namespace slipway::apply
