#pragma once

#include "slipway/base/fs/files.hpp"

namespace slipway {

/// The `slipway` program, for the library: `SLIPWAY_PROGRAM`, else the installed one, else that on `PATH`.
/// Throws `Error`.
Path find_own_program();

/// The program that this process runs.
Path this_program();

}  // namespace slipway
