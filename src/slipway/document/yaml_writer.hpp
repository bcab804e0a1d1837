#pragma once

#include <string>

#include "slipway/document/json.hpp"

namespace slipway::document {

enum class KeyOrder { sorted, given };

/// One YAML document, laid out like kubectl's. It reads back to the same value.
std::string to_yaml(const Json& value, KeyOrder order = KeyOrder::sorted);

}  // namespace slipway::document
