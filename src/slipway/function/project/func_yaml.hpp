#pragma once

#include "slipway/function/project/function.hpp"
#include "slipway/function/project/setting.hpp"

namespace slipway::function {

/// Reads and checks a func.yaml that was migrated. Throws an `Error` with all that is wrong.
Function read_function(const Json& file, Complaints& complaints);

}  // namespace slipway::function
