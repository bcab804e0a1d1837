#include <fmt/core.h>

#include "slipway/base/fs/files.hpp"
#include "slipway/net/socket/sockets.hpp"
#include "slipway/net/tls/certificates.hpp"
#include "slipway/testkit/webhook_endpoint.hpp"

namespace slipway::testkit {

struct WebhookEndpoint::State {
  net::ReservedPort port = net::reserve_port();
  net::Credential authority = net::make_authority("slipway-webhooks");
  net::Credential server =
      net::issue_certificate(authority, {.common_name = "webhooks", .hosts = {host, "localhost"}});
  TempDir directory;
};

WebhookEndpoint::WebhookEndpoint() : state_{std::make_unique<State>()} {
  write_file(directory() / "tls.crt", certificate_pem());
  write_file(directory() / "tls.key", key_pem());
}

WebhookEndpoint::WebhookEndpoint(WebhookEndpoint&&) noexcept = default;
WebhookEndpoint& WebhookEndpoint::operator=(WebhookEndpoint&&) noexcept = default;
WebhookEndpoint::~WebhookEndpoint() = default;

int WebhookEndpoint::port() const {
  return state_->port.number;
}

std::string WebhookEndpoint::url() const {
  return fmt::format("https://{}:{}", host, port());
}

const Path& WebhookEndpoint::directory() const {
  return state_->directory.path();
}

const std::string& WebhookEndpoint::certificate_pem() const {
  return state_->server.certificate_pem;
}

const std::string& WebhookEndpoint::key_pem() const {
  return state_->server.key_pem;
}

const std::string& WebhookEndpoint::ca_pem() const {
  return state_->authority.certificate_pem;
}

}  // namespace slipway::testkit
