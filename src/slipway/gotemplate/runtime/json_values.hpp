#pragma once

#include <string>

#include "slipway/document/json.hpp"
#include "slipway/gotemplate/runtime/value.hpp"

namespace slipway::gotemplate {

/// An object becomes a struct, and whole numbers become ints. The result borrows from `json`.
Value to_context(const Json& json);

/// As encoding/json reads it: every number becomes a float64. Nothing if it is not JSON.
std::optional<Value> read_json(std::string_view text);

enum class JsonStyle { safe_in_html, pretty, raw };

/// As encoding/json writes it. Nothing if it holds a number that JSON lacks.
std::optional<std::string> write_json(const Value& value, JsonStyle style);

}  // namespace slipway::gotemplate
