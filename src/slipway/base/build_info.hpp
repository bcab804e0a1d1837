#pragma once

#include <string_view>

namespace slipway {

/// This release, such as "0.1.0".
std::string_view version();

/// Where `cmake --install` puts the `slipway` program.
std::string_view installed_program();

}  // namespace slipway
