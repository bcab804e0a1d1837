#pragma once

#include <cstddef>

namespace slipway {

/// The deepest nesting of any document that a user may give.
constexpr std::size_t max_nesting = 1000;

}  // namespace slipway
