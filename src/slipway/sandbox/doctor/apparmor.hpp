#pragma once

#include <string>

#include "slipway/base/fs/files.hpp"

namespace slipway::sandbox {

/// Shell commands that give this one program an AppArmor profile, which lets it use user namespaces and
/// changes nothing else.
std::string how_to_install_profile(const Path& program);

}  // namespace slipway::sandbox
