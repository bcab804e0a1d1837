#pragma once

#include <curl/curl.h>

#include <array>
#include <string>

#include "slipway/base/handle.hpp"
#include "slipway/net/http/client.hpp"

namespace slipway::net {

void initialize_curl();
std::string user_agent();
/// Throws `Error` for text that would break out of its header.
void check_header(const std::string& name, const std::string& value);

/// A libcurl handle that knows the way to one URL: proxy, TLS and keepalive. Requests and WebSockets share
/// it.
class EasyHandle {
 public:
  EasyHandle(std::string url, const HttpOptions& options);
  EasyHandle(const EasyHandle&) = delete;
  EasyHandle& operator=(const EasyHandle&) = delete;
  ~EasyHandle() = default;

  CURL* get() const { return easy_.get(); }
  void set(CURLoption option, auto value) const { check(option, curl_easy_setopt(get(), option, value)); }
  void add_header(const std::string& name, const std::string& value);
  /// Keeps libcurl from adding its own.
  void omit_header(const std::string& name);

  /// Throws the `TransportError` that `result` means.
  [[noreturn]] void throw_failure(CURLcode result) const;

 private:
  static void check(CURLoption option, CURLcode result);
  void set_pem(CURLoption option, const std::string& pem) const;
  void configure_route(const HttpOptions& options);
  void configure_tls(const HttpOptions& options) const;
  void configure_proxy_tls(const HttpOptions& options) const;
  bool proxy_uses_tls() const;
  void throw_if_proxy_failed(CURLcode result, std::string_view server, std::string_view reason) const;

  std::string url_;
  std::string proxy_;
  Handle<curl_slist, curl_slist_free_all> headers_;
  Handle<curl_slist, curl_slist_free_all> connect_to_;
  std::array<char, CURL_ERROR_SIZE> error_text_{};
  Handle<CURL, curl_easy_cleanup> easy_;
};

}  // namespace slipway::net
