#include "slipway/net/easy_handle.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/build_info.hpp"
#include "slipway/base/environment.hpp"
#include "slipway/base/text.hpp"
#include "slipway/net/authorities.hpp"
#include "slipway/net/proxy.hpp"
#include "slipway/net/url.hpp"

namespace slipway::net {
namespace {

constexpr long connect_timeout_seconds = 30;

CURL* make_easy() {
  initialize_curl();
  auto* easy = curl_easy_init();
  if (easy == nullptr) throw std::bad_alloc{};
  return easy;
}

void append(Handle<curl_slist, curl_slist_free_all>& list, const std::string& line) {
  auto* longer = curl_slist_append(list.get(), line.c_str());
  if (longer == nullptr) throw std::bad_alloc{};
  if (!list) list.reset(longer);
}

}  // namespace

void initialize_curl() {
  static const auto result = curl_global_init(CURL_GLOBAL_DEFAULT);
  if (result != CURLE_OK) throw Error{"cannot initialize libcurl"};
}

std::string user_agent() {
  return fmt::format("slipway/{}", version());
}

void check_header(const std::string& name, const std::string& value) {
  const auto is_control = [](unsigned char c) { return c < ' ' && c != '\t'; };
  if (std::ranges::any_of(name + value, is_control)) {
    throw Error{
        fmt::format("the value for the header {} holds a line break or another control character", name)};
  }
}

EasyHandle::EasyHandle(std::string url, const HttpOptions& options)
    : url_{std::move(url)}, easy_{make_easy()} {
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_ERRORBUFFER, error_text_.data());
  set(CURLOPT_USERAGENT, user_agent().c_str());
  set(CURLOPT_CONNECTTIMEOUT, connect_timeout_seconds);
  set(CURLOPT_TCP_KEEPALIVE, 1L);
  set(CURLOPT_TCP_KEEPIDLE, 30L);
  set(CURLOPT_TCP_KEEPINTVL, 5L);
  set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
  configure_route(options);
  configure_tls(options);
}

void EasyHandle::check(CURLoption option, CURLcode result) {
  if (result == CURLE_OK) return;
  throw Error{
      fmt::format("libcurl refuses option {}: {}", static_cast<int>(option), curl_easy_strerror(result))};
}

void EasyHandle::add_header(const std::string& name, const std::string& value) {
  check_header(name, value);
  append(headers_, value.empty() ? name + ";" : name + ": " + value);
  set(CURLOPT_HTTPHEADER, headers_.get());
}

void EasyHandle::omit_header(const std::string& name) {
  append(headers_, name + ":");
  set(CURLOPT_HTTPHEADER, headers_.get());
}

void EasyHandle::configure_route(const HttpOptions& options) {
  auto url = Url::parse(url_);
  auto proxy = options.proxy_url.empty() ? proxy_for(url, ProxyEnvironment::current()) : options.proxy_url;
  if (proxy.starts_with("socks5:")) proxy.replace(0, 6, "socks5h");  // the proxy resolves names, as for Go
  set(CURLOPT_PROXY, proxy.c_str());
  set(CURLOPT_NOPROXY, "");
  if (!options.unix_socket.empty()) set(CURLOPT_UNIX_SOCKET_PATH, options.unix_socket.c_str());

  if (options.server_name.empty() || url.scheme != "https") return set(CURLOPT_URL, url_.c_str());
  // libcurl verifies the URL's host, so that becomes the name, and the connection is steered back.
  add_header("Host", url.authority());
  append(connect_to_, "::" + url.authority());
  set(CURLOPT_CONNECT_TO, connect_to_.get());
  url.host = contains(options.server_name, ":") ? "[" + options.server_name + "]"
                                                : percent_encode(options.server_name);
  set(CURLOPT_URL, url.to_string().c_str());
}

void EasyHandle::set_pem(CURLoption option, const std::string& pem) const {
  curl_blob blob{.data = const_cast<char*>(pem.data()), .len = pem.size(), .flags = CURL_BLOB_COPY};
  if (!pem.empty()) set(option, &blob);
}

void EasyHandle::configure_tls(const HttpOptions& options) const {
  set_pem(CURLOPT_SSLCERT_BLOB, options.certificate_pem);
  set_pem(CURLOPT_SSLKEY_BLOB, options.key_pem);
  set_pem(CURLOPT_CAINFO_BLOB, options.ca_pem);
  if (options.insecure || !options.ca_pem.empty()) {
    set(CURLOPT_CAINFO, static_cast<const char*>(nullptr));
    set(CURLOPT_CAPATH, static_cast<const char*>(nullptr));
  } else if (const auto file = chosen_authorities() ? chosen_authorities() : system_authorities()) {
    set(CURLOPT_CAINFO, file->c_str());
  }
  if (options.insecure) {
    set(CURLOPT_SSL_VERIFYPEER, 0L);
    set(CURLOPT_SSL_VERIFYHOST, 0L);
  }
}

void EasyHandle::throw_failure(CURLcode result) const {
  using enum TransportError::Kind;
  const auto server = Url::parse(url_).authority();
  const std::string_view reason = error_text_[0] != '\0' ? error_text_.data() : curl_easy_strerror(result);
  switch (result) {
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_CONNECT:
    case CURLE_OPERATION_TIMEDOUT:
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_PROXY:
      throw TransportError{unreachable, fmt::format("cannot connect to {}: {}", server, reason),
                           "check that the server runs, and its address and proxy"};
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_GOT_NOTHING:
    case CURLE_PARTIAL_FILE:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM:
      throw TransportError{broken, fmt::format("lost the connection to {}: {}", server, reason), "try again"};
    case CURLE_PEER_FAILED_VERIFICATION:
      throw TransportError{refused, fmt::format("cannot trust {}: {}", server, reason),
                           "check the server's address and the certificate authority given for it"};
    default: throw TransportError{refused, fmt::format("cannot talk to {}: {}", server, reason)};
  }
}

}  // namespace slipway::net
