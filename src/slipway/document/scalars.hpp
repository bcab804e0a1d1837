#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "slipway/document/json.hpp"

// What Kubernetes makes of YAML's scalars: the rules of YAML 1.1 as Go applies them.
namespace slipway::document {

/// The value of an unquoted, untagged scalar. It may be an infinity or NaN.
Json resolve_plain(std::string_view text);

/// The value of a scalar with a tag such as "tag:yaml.org,2002:int". Throws `Error` if it does not fit.
Json resolve_tagged(std::string_view tag, std::string_view text);

/// A JSON number, exactly. Nothing if it is too large for a double.
std::optional<Json> parse_decimal(std::string_view text);

/// A finite double as it is after passing through Go's JSON: a whole one that fits becomes an integer.
Json narrowed(double number);

/// The string that a boolean, number or string becomes when it is a key.
std::string key_text(const Json& scalar);

}  // namespace slipway::document
