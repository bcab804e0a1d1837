#pragma once

#include "slipway/gotemplate/syntax.hpp"

namespace slipway::gotemplate {

/// Runs the main template. Needs an `Arena`. After an `Error`, `line` is the one at fault.
std::string evaluate(const Program& program, const Value& context, std::size_t& line);

}  // namespace slipway::gotemplate
