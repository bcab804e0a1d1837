#include "slipway/cluster/state/keys.hpp"

#include <algorithm>

#include "slipway/base/error.hpp"
#include "slipway/net/tls/certificates.hpp"

namespace slipway::cluster {
namespace {

void store_credential(const Directory& directory, const net::Credential& credential,
                      std::string_view certificate, std::string_view key) {
  write_file(directory.path() / certificate, credential.certificate_pem);
  write_file(directory.path() / key, credential.key_pem);
}

}  // namespace

net::Credential issue_certificate(const Directory& directory, const net::Subject& subject) {
  return net::issue_certificate({read_file(directory.path() / key_files::authority),
                                 read_file(directory.path() / key_files::authority_key)},
                                subject);
}

void write_server_certificate(const Directory& directory, const Record& record) {
  net::Subject server{.common_name = "kube-apiserver",
                      .hosts = {"127.0.0.1", "localhost", "kubernetes", "kubernetes.default",
                                "kubernetes.default.svc", "kubernetes.default.svc.cluster.local"}};
  if (!record.peer_network.empty()) server.hosts.push_back(peer_host_of(record.name));
  if (record.data_plane) {
    const auto& network = record.data_plane->network;
    server.hosts.push_back(network.api_service().to_string());
    const auto& api = record.data_plane->api;
    server.hosts.insert(server.hosts.end(), api.names.begin(), api.names.end());
    if (!api.address.empty()) server.hosts.push_back(net::IpAddress::of(api.address).to_string());
    for (const auto& range : network.routed_ranges())
      server.hosts.push_back(address_of(HubAddress::control_plane, range.version()).to_string());
  }
  store_credential(directory, issue_certificate(directory, server), key_files::server, key_files::server_key);
}

void write_keys(const Directory& directory, const Record& record) {
  // kcp records no creator for a member of system:masters, and then lets no initializer into their
  // workspaces.
  const net::Subject admin{.common_name = "admin",
                           .organizations = {record.is_kcp() ? "system:kcp:admin" : "system:masters"}};

  const auto authority = net::make_authority("slipway");
  store_credential(directory, authority, key_files::authority, key_files::authority_key);
  store_credential(directory, net::issue_certificate(authority, admin), key_files::admin,
                   key_files::admin_key);
  write_server_certificate(directory, record);
  write_file(directory.path() / key_files::token_key, net::make_private_key());
  if (!record.has_nodes()) return;

  const auto proxy_authority = net::make_authority("slipway-front-proxy");
  write_file(directory.path() / key_files::front_proxy_authority, proxy_authority.certificate_pem);
  store_credential(directory, net::issue_certificate(proxy_authority, {.common_name = "front-proxy"}),
                   key_files::front_proxy, key_files::front_proxy_key);
}

kube::Connection admin_connection(const Directory& directory, const Record& record) {
  return {.server = record.url(),
          .ca_pem = read_file(directory.path() / key_files::authority),
          .certificate_pem = read_file(directory.path() / key_files::admin),
          .key_pem = read_file(directory.path() / key_files::admin_key),
          .disable_compression = true};
}

kube::Connection as_user(const Directory& directory, kube::Connection admin, const std::string& name,
                         const std::vector<std::string>& groups) {
  const auto check = [](const std::string& text) {
    constexpr std::size_t longest = 64;
    if (!text.empty() && text.size() <= longest) return;
    throw Error{"\"" + text + "\" cannot stand in a certificate",
                "give users and groups names of 1 to 64 bytes"};
  };
  check(name);
  std::ranges::for_each(groups, check);
  auto credential = issue_certificate(directory, {.common_name = name, .organizations = groups});
  return {.server = std::move(admin.server),
          .ca_pem = std::move(admin.ca_pem),
          .certificate_pem = std::move(credential.certificate_pem),
          .key_pem = std::move(credential.key_pem),
          .default_namespace = std::move(admin.default_namespace)};
}

}  // namespace slipway::cluster
