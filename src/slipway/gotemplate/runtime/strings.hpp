#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "slipway/gotemplate/runtime/value.hpp"

namespace slipway::gotemplate {

// What several groups of functions do with strings.

/// As `string_view::find`, but never slower than reading both once.
std::size_t find_part(std::string_view text, std::string_view part);

/// As `to_text`, and without a copy for a string.
Value as_string(const Value& value);
/// A list's items without the nils, or any other value alone, as strings.
List as_strings(const Value& value);
std::string joined(Values strings, std::string_view separator);

/// Writes as %XX all but ASCII letters and digits, "-_.~" and `kept`.
std::string percent_escaped(std::string_view text, std::string_view kept);

/// Throws `Error` unless `begin` and `end` mark a part of something of this size.
void check_bounds(std::int64_t begin, std::int64_t end, std::size_t size);

}  // namespace slipway::gotemplate
