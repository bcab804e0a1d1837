#pragma once

#include <string>
#include <string_view>

#include "slipway/net/response.hpp"

namespace slipway::oci {

/// A refusal by a registry or its token server.
class RegistryError : public Error {
 public:
  RegistryError(int status, std::string message, std::string hint)
      : Error{std::move(message), std::move(hint)}, status_{status} {}

  /// "SERVER refuses to ACTION", with the server's own reasons. `how_to_get_in` is the hint for a 401 or 403.
  static RegistryError from(const net::Response& response, std::string_view server, std::string_view action,
                            const std::string& how_to_get_in);

  int status() const { return status_; }

 private:
  int status_;
};

/// Whether the same request may succeed a moment later.
bool is_transient(int status);

}  // namespace slipway::oci
