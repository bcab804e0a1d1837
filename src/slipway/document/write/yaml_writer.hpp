#pragma once

#include <string>
#include <string_view>

#include "slipway/document/json.hpp"

namespace slipway::document {

enum class KeyOrder { sorted, given };

/// One YAML document, laid out like kubectl's. It reads back to the same value.
std::string to_yaml(const Json& value, KeyOrder order = KeyOrder::sorted);

enum class ScalarStyle { plain, single_quoted, double_quoted, literal, folded };

constexpr bool is_block(ScalarStyle style) {
  return style == ScalarStyle::literal || style == ScalarStyle::folded;
}

/// A document of one string, in `style` if that can hold it. Only a block scalar takes several lines.
std::string string_to_yaml(std::string_view text, ScalarStyle style);

}  // namespace slipway::document
