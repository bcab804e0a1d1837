#pragma once

#include <string>
#include <vector>

namespace slipway::cli {

/// The `slipway` program. Returns its exit code.
int run_program(std::vector<std::string> arguments);

}  // namespace slipway::cli
