#pragma once

#include <string_view>

// The small languages that a bundle's fields are written in.
namespace slipway::scorecard {

/// "1.2.3", with an optional pre-release and build.
bool is_semver(std::string_view text);
/// Also "v1.2" and " 01 ".
bool is_loose_semver(std::string_view text);
/// ">=1.2.0 <2.0.0 || 3.x", and the oddities that OLM's parser lets through.
bool is_semver_range(std::string_view text);

/// "https://HOST/PATH", without a user, query or fragment.
bool is_webhook_url(std::string_view text);

/// Whether UTF-8 text has only visible characters and plain spaces.
bool is_printable_line(std::string_view text);

}  // namespace slipway::scorecard
