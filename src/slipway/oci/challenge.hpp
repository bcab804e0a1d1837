#pragma once

#include <string>
#include <string_view>

#include "slipway/document/json.hpp"

namespace slipway::oci {

/// How a server asks a client to prove who it is.
struct Challenge {
  /// In lower case, as are the parameters' names.
  std::string scheme;
  StringMap parameters;

  /// Reads the first challenge of a WWW-Authenticate header: Bearer realm="https://...",service=name
  static Challenge parse(std::string_view header);
};

}  // namespace slipway::oci
