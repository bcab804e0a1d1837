#pragma once

#include "slipway/scorecard/bundle/field.hpp"

namespace slipway::scorecard {

/// Checks that a value can be decoded into one of the types of shape_table.cpp. Unknown members are passed
/// over. Throws an `Error` with the line and path of the first value of a wrong type.
void require_shape(const Field& value, std::string_view type);

/// The text of that table.
std::string_view shape_table();

}  // namespace slipway::scorecard
