#pragma once

#include "slipway/apply/plan.hpp"

namespace slipway::apply {

/// Waits until every target is ready, and calls `on_ready` for each that is. Throws an `Error` as soon as one
/// has failed or cannot become ready, and `TimedOut`; both name every target that is not ready.
void await_readiness(const Operation& operation, const Targets& targets,
                     const std::function<void(Target&)>& on_ready = {});

}  // namespace slipway::apply
