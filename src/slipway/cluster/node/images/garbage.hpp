#pragma once

#include <functional>
#include <set>
#include <string>

#include "slipway/cluster/node/images/inventory.hpp"

namespace slipway::cluster {

/// Is asked about each digest, and each canonical name, by which an image that would be freed can be meant.
using IsNeeded = std::function<bool(const std::string&)>;

/// All that has no tag, did not come by its digest alone, is not needed, and is not `claimed` by a push.
Removals find_garbage(const ImageInventory& inventory, const IsNeeded& is_needed,
                      const std::set<std::string>& claimed = {});

}  // namespace slipway::cluster
