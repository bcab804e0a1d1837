#pragma once

#include <optional>
#include <string>
#include <vector>

#include "slipway/base/deadline.hpp"
#include "slipway/base/fs/files.hpp"
#include "slipway/oci/reference.hpp"

namespace slipway::oci {

struct Credentials {
  std::string username;
  std::string password;
  /// An OAuth refresh token, in place of the other two.
  std::string identity_token;
  /// What a token server would give, ready for the registry.
  std::string bearer_token;
  /// The file or helper that gave them, for messages.
  std::string source;
};

/// How to get into a registry, where the usual way does not do.
struct Access {
  /// Accept any certificate.
  bool insecure = false;
  /// Accept a registry that does not encrypt, also beyond loopback.
  bool plain_http = false;
  /// In place of the stored ones.
  std::optional<Credentials> credentials;
  /// Files like Docker's config.json, to look in before the usual ones.
  std::vector<Path> credential_files;
};

/// What `docker login` or `podman login` stored for a repository. The first of these files that has an entry
/// or a helper for it decides: `REGISTRY_AUTH_FILE`, Docker's config.json (in `DOCKER_CONFIG` or ~/.docker),
/// and containers/auth.json in XDG's runtime and configuration directories.
///
/// Throws `Error` for a damaged file or a failing helper.
std::optional<Credentials> find_credentials(const Reference& reference, const Deadline& deadline,
                                            const Access& access = {});

}  // namespace slipway::oci
