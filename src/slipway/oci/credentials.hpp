#pragma once

#include <optional>
#include <string>

#include "slipway/base/deadline.hpp"
#include "slipway/oci/reference.hpp"

namespace slipway::oci {

struct Credentials {
  std::string username;
  std::string password;
  /// An OAuth refresh token, in place of the other two.
  std::string identity_token;
  /// The file or helper that gave them, for messages.
  std::string source;
};

/// What `docker login` or `podman login` stored for a repository. The first of these files that has an entry
/// or a helper for it decides: `REGISTRY_AUTH_FILE`, Docker's config.json (in `DOCKER_CONFIG` or ~/.docker),
/// and containers/auth.json in XDG's runtime and configuration directories.
///
/// Throws `Error` for a damaged file or a failing helper.
std::optional<Credentials> find_credentials(const Reference& reference, const Deadline& deadline);

}  // namespace slipway::oci
