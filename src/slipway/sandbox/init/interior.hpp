#pragma once

#include "slipway/sandbox/layout.hpp"

// What the first process of new namespaces does to make them a sandbox. Both throw `Error`.
namespace slipway::sandbox {

/// Makes the plan's directory the root, fills it, and becomes the sandbox's root user on the way.
void enter_root(const Plan& plan);
void set_up_network(const Plan& plan);

}  // namespace slipway::sandbox
