#pragma once

#include <string_view>

namespace slipway::scorecard {

/// Compiles the rule of an `olm.constraint` in the Common Expression Language (CEL), as OLM does. Throws an
/// `Error` that says what is wrong, and at which column.
void check_cel_rule(std::string_view rule);

}  // namespace slipway::scorecard
