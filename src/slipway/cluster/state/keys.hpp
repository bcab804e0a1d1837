#pragma once

#include <string_view>

#include "slipway/cluster/state/directory.hpp"
#include "slipway/cluster/state/record.hpp"
#include "slipway/kube/connection.hpp"
#include "slipway/net/tls/certificates.hpp"

namespace slipway::cluster {

/// File names in a cluster's directory.
namespace key_files {
constexpr std::string_view authority = "ca.crt";
constexpr std::string_view authority_key = "ca.key";
constexpr std::string_view server = "apiserver.crt";
constexpr std::string_view server_key = "apiserver.key";
constexpr std::string_view admin = "admin.crt";
constexpr std::string_view admin_key = "admin.key";
constexpr std::string_view token_key = "service-account.key";
// With nodes. The front proxy is the API server, when it passes a request on to an APIService.
constexpr std::string_view front_proxy_authority = "front-proxy-ca.crt";
constexpr std::string_view front_proxy = "front-proxy.crt";
constexpr std::string_view front_proxy_key = "front-proxy.key";
}  // namespace key_files

/// Gives a new cluster its own authority, certificates and token key.
void write_keys(const Directory& directory, const Record& record);
/// Gives the API server a certificate for the record's addresses.
void write_server_certificate(const Directory& directory, const Record& record);
/// By the cluster's authority.
net::Credential issue_certificate(const Directory& directory, const net::Subject& subject);

/// As a member of system:masters, or of kcp's administrators.
kube::Connection admin_connection(const Directory& directory, const Record& record);

/// `admin` as another user, with a new certificate. Throws `Error`.
kube::Connection as_user(const Directory& directory, kube::Connection admin, const std::string& name,
                         const std::vector<std::string>& groups);

}  // namespace slipway::cluster
