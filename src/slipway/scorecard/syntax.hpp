#pragma once

#include <string_view>

// The small languages that a bundle's fields are written in.
namespace slipway::scorecard {

/// "1.2.3", with an optional pre-release and build.
bool is_semver(std::string_view text);
/// Also "v1.2" and " 01 ".
bool is_loose_semver(std::string_view text);
/// ">=1.2.0 <2.0.0 || 3.x".
bool is_semver_range(std::string_view text);

/// Whether a CEL expression's quotes and brackets close, and it does not end in an operator. Nothing else of
/// that language is known here.
bool is_plausible_cel(std::string_view text);

}  // namespace slipway::scorecard
