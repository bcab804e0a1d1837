#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "slipway/document/json.hpp"
#include "slipway/net/response.hpp"

namespace slipway::oci {

/// How a server asks a client to prove who it is.
struct Challenge {
  /// In lower case, as are the parameters' names.
  std::string scheme;
  StringMap parameters;

  /// Reads a WWW-Authenticate header: Bearer realm="https://...",service=name. Of several challenges it takes
  /// Bearer, else Basic. With neither, the result is empty.
  static Challenge parse(std::string_view header);
  /// The same for all such headers of a response.
  static Challenge of(const net::Response& response);

  /// Empty if there is none.
  std::string parameter(const std::string& name) const;
  std::vector<std::string> scopes() const;
};

}  // namespace slipway::oci
