#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "slipway/gotemplate/runtime/value.hpp"

namespace slipway::gotemplate {

// Go's literals, read and written.

/// With a sign, a prefix for the base and underscores, as Go allows.
std::optional<std::int64_t> read_integer(std::string_view text);
std::optional<double> read_float(std::string_view text);
/// A number or a character constant, with the type that its spelling gives it. Throws `Error`.
Value read_number(std::string_view text);
/// The content of a literal in any of the three kinds of quotes. Throws `Error`.
std::string unquote(std::string_view literal);

std::string quote(std::string_view text, char mark = '"', bool ascii_only = false);

}  // namespace slipway::gotemplate
