#pragma once

#include <filesystem>
#include <memory>
#include <string>

namespace slipway::testkit {

/// Where a test is to serve its webhooks: a port of 127.0.0.1 that is kept free for it, and a certificate
/// from a new authority. The server must set SO_REUSEADDR, as most do.
class WebhookEndpoint {
 public:
  WebhookEndpoint();
  WebhookEndpoint(WebhookEndpoint&&) noexcept;
  WebhookEndpoint& operator=(WebhookEndpoint&&) noexcept;
  ~WebhookEndpoint();

  static constexpr auto host = "127.0.0.1";
  int port() const;
  std::string url() const;
  /// Holds tls.crt and tls.key for as long as this object lives.
  const std::filesystem::path& directory() const;
  const std::string& certificate_pem() const;
  const std::string& key_pem() const;
  const std::string& ca_pem() const;

 private:
  struct State;
  std::unique_ptr<const State> state_;
};

}  // namespace slipway::testkit
