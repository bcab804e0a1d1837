#pragma once

#include <string>
#include <string_view>

namespace slipway::document {

/// The hunks of `diff -u`, without its two header lines. Empty if the texts are equal. Both must be empty
/// or end in a newline.
std::string unified_diff(std::string_view before, std::string_view after);

}  // namespace slipway::document
