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

/// Kubernetes' "128Mi", "0.5", "1e3".
bool is_quantity(std::string_view text);

/// Lower-case letters, digits and inner "-", in labels that are joined by dots; up to 253 characters.
bool is_dns_subdomain(std::string_view text);
/// One such label of up to 63 characters, which starts with a letter.
bool is_dns_1035_label(std::string_view text);

/// Whether a CEL expression's quotes and brackets close, and it does not end in an operator. Nothing else of
/// that language is known here.
bool is_plausible_cel(std::string_view text);

}  // namespace slipway::scorecard
