#pragma once

#include <string>
#include <vector>

namespace slipway::cli {

/// The `slipway` program. The first of `arguments` is its own name. Returns its exit code.
int run_program(std::vector<std::string> arguments);

}  // namespace slipway::cli
