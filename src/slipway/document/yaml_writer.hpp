#pragma once

#include <string>

#include "slipway/document/json.hpp"

namespace slipway::document {

/// One YAML document with sorted keys, laid out like kubectl's. It reads back to the same value.
std::string to_yaml(const Json& value);

}  // namespace slipway::document
