#pragma once

#include <cerrno>
#include <string_view>

#include "slipway/base/error.hpp"

namespace slipway {

/// Throws an `Error` that reads "`action`: the system's text for `code`".
[[noreturn]] void throw_system_error(std::string_view action, int code = errno);

}  // namespace slipway
