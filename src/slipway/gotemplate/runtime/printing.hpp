#pragma once

#include <string>
#include <string_view>

#include "slipway/gotemplate/runtime/value.hpp"

namespace slipway::gotemplate {

// Go's fmt package.

/// As `%v`.
std::string to_text(const Value& value);
/// As Sprint.
std::string print(Values values);
/// As Sprintf, which writes its complaints into the result.
std::string print_formatted(std::string_view format, Values values);

}  // namespace slipway::gotemplate
