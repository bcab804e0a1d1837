#pragma once

#include <re2/re2.h>

#include <string_view>

namespace slipway::gotemplate {

/// RE2's type for text is its own or Abseil's, and the second does not convert from the standard one.
inline re2::StringPiece for_re2(std::string_view text) {
  return {text.data(), text.size()};
}

}  // namespace slipway::gotemplate
