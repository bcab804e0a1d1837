#pragma once

#include <string>
#include <vector>

// Keys are P-256, which costs the servers least at start. Certificates last ten years, and as PEM text
// they can be stored and passed on as they are. Every function throws `Error`.
namespace slipway::net {

struct Credential {
  std::string certificate_pem;
  std::string key_pem;
};

struct Subject {
  /// To Kubernetes, the user's name.
  std::string common_name;
  /// To Kubernetes, the user's groups.
  std::vector<std::string> organizations;
  /// DNS names and IP addresses. With any, the certificate is a server's, otherwise a client's.
  std::vector<std::string> hosts;
};

std::string make_private_key();

/// A new self-signed certificate authority.
Credential make_authority(const std::string& name);

Credential issue_certificate(const Credential& authority, const Subject& subject);

/// Of the first certificate in `pem`, like "/O=team/CN=ada". Empty if there is none.
std::string subject_of(const std::string& pem);

}  // namespace slipway::net
