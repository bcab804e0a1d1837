#include "slipway/net/tls/ca_bundle.hpp"

namespace slipway::net {

std::optional<Path> system_authorities() {
  for (const auto* file : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                           "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (path_exists(file)) return file;
  }
  return std::nullopt;
}

}  // namespace slipway::net
