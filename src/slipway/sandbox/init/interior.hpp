#pragma once

#include <map>

#include "slipway/sandbox/layout.hpp"

namespace slipway::sandbox {

/// For the first process of new namespaces: makes the layout's directory the root, fills it, and becomes the
/// sandbox's root user on the way. `mapped_shares` has a detached mount for some of the shares. Throws
/// `Error`.
void enter_root(const Layout& layout, std::map<Path, Fd> mapped_shares);

}  // namespace slipway::sandbox
