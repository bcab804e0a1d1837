#include "slipway/cluster/keys.hpp"

#include <fmt/core.h>

#include "slipway/net/certificates.hpp"

namespace slipway::cluster {

void write_keys(const Directory& directory) {
  const auto store = [&](const net::Credential& credential, std::string_view certificate,
                         std::string_view key) {
    write_file(directory.path() / certificate, credential.certificate_pem);
    write_file(directory.path() / key, credential.key_pem);
  };
  const net::Subject server{
      .common_name = "kube-apiserver",
      .hosts = {"127.0.0.1", "localhost", "kubernetes", "kubernetes.default", "kubernetes.default.svc"}};
  const net::Subject admin{.common_name = "admin", .organizations = {"system:masters"}};

  const auto authority = net::make_authority("slipway");
  store(authority, key_files::authority, key_files::authority_key);
  store(net::issue_certificate(authority, server), key_files::server, key_files::server_key);
  store(net::issue_certificate(authority, admin), key_files::admin, key_files::admin_key);
  write_file(directory.path() / key_files::token_key, net::make_private_key());
}

kube::Connection admin_connection(const Directory& directory, int port) {
  return {.server = fmt::format("https://127.0.0.1:{}", port),
          .ca_pem = read_file(directory.path() / key_files::authority),
          .certificate_pem = read_file(directory.path() / key_files::admin),
          .key_pem = read_file(directory.path() / key_files::admin_key),
          .disable_compression = true};
}

}  // namespace slipway::cluster
