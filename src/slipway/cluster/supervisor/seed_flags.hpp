#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace slipway::cluster {

/// Those of an API server's flags that change what it writes to an empty etcd, and that a seed must therefore
/// be made with. Nothing if one is not known, or changes where or how objects are stored: no seed serves
/// then.
std::optional<std::vector<std::string>> flags_for_seed(std::span<const std::string> flags);

}  // namespace slipway::cluster
