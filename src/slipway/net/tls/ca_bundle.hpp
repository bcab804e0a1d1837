#pragma once

#include <optional>

#include "slipway/base/fs/files.hpp"

namespace slipway::net {

/// The distribution's bundle of certificate authorities. It is looked for at run time, because libcurl knows
/// only that of the distribution that built it.
std::optional<Path> system_authorities();

}  // namespace slipway::net
