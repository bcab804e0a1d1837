#pragma once

#include "slipway/base/hints.hpp"

namespace slipway::cli {

/// The `HintWording` that names Slipway's flags.
std::string_view command_line_hint(Cause cause);

}  // namespace slipway::cli
