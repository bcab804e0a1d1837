#pragma once

#include "slipway/apply/plan.hpp"

namespace slipway::apply {

/// Waits until the server offers the kinds of the CRDs that were just written, to every client. A CRD that
/// cannot be established gets an error, and objects that need it are skipped. Throws `TimedOut`.
void await_definitions(const Operation& operation, Plan& plan, const Targets& crds);

}  // namespace slipway::apply
