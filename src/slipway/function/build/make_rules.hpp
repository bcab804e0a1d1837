#pragma once

#include <string_view>
#include <vector>

#include "slipway/base/fs/files.hpp"

namespace slipway::function {

/// The prerequisites of all rules in a makefile that a compiler or CMake wrote.
std::vector<Path> prerequisites_in(std::string_view makefile);

}  // namespace slipway::function
