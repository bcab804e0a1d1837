#pragma once

#include <optional>
#include <string>

#include "slipway/gotemplate/runtime/value.hpp"

namespace slipway::gotemplate {

/// One `%` directive of Go's fmt package.
struct Verb {
  char32_t letter = 'v';
  bool plus = false;
  bool minus = false;
  bool sharp = false;
  bool space = false;
  bool zero = false;
  bool go_syntax = false;  ///< `%#v`
  std::size_t width = 0;
  std::optional<std::size_t> precision;
};

/// Formats a boolean, a number or a string. Nothing if the verb is not for its type.
std::optional<std::string> format_scalar(const Value& value, const Verb& verb);

/// Fills `text` up to the verb's width.
std::string padded(std::string_view text, const Verb& verb);

}  // namespace slipway::gotemplate
