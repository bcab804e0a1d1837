#pragma once

#include "slipway/gotemplate/syntax.hpp"

namespace slipway::gotemplate {

/// Fills in `program.templates`. `line` starts as the text's first, and after an `Error` is the one at fault.
void parse(std::string_view text, bool allow_environment, Program& program, std::size_t& line);

}  // namespace slipway::gotemplate
