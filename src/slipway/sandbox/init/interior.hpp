#pragma once

#include "slipway/sandbox/layout.hpp"

// What the first process of new namespaces does to make them a sandbox. Both throw `Error`.
namespace slipway::sandbox {

/// Makes the layout's directory the root, fills it, and becomes the sandbox's root user on the way.
void enter_root(const Layout& layout);
void set_up_network(const Layout& layout);

}  // namespace slipway::sandbox
