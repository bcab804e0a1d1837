#pragma once

#include "slipway/apply/plan.hpp"

namespace slipway::apply {

/// True only if the cluster says so. A user who may not list nodes gets false.
bool has_no_nodes(const Operation& operation);

/// Waits until every target is ready, and calls `on_ready` for each that is. Throws an `Error` as soon as one
/// has failed or cannot become ready, and `TimedOut`; both name every target that is not ready.
void await_readiness(const Operation& operation, const Targets& targets,
                     const std::function<void(Target&)>& on_ready = {});

}  // namespace slipway::apply
