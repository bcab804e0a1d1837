#pragma once

#include "slipway/apply/plan.hpp"

namespace slipway::apply {

/// Waits until the server offers the kinds of the CRDs that were just written, to every client. A CRD that
/// cannot be established gets an error, and objects that need it are skipped. Throws `TimedOut`.
void await_definitions(const Operation& operation, Plan& plan, const Targets& crds);

/// Waits until the APIServices that were just written answer, and resolves the targets that await them. One
/// whose APIService failed, or whose kind the API lacks, gets an error. Throws `TimedOut`.
void await_apis(const Operation& operation, Plan& plan);

}  // namespace slipway::apply
