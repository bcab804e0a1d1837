#include "slipway/net/http/curl/easy_handle.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/build_info.hpp"
#include "slipway/base/environment.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/net/http/proxy.hpp"
#include "slipway/net/http/url.hpp"
#include "slipway/net/tls/ca_bundle.hpp"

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

std::optional<Path> usual_authorities() {
  const auto chosen = chosen_authorities();
  return chosen ? chosen : system_authorities();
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
  if (proxy_uses_tls()) configure_proxy_tls(options);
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
  proxy_ = options.proxy_url.empty() ? proxy_for(url, ProxyEnvironment::current()) : options.proxy_url;
  // As for Go, a SOCKS proxy resolves names, and an HTTP proxy's port is 80 unless it is given.
  if (!proxy_.empty() && !contains(proxy_, "://")) proxy_.insert(0, "http://");
  if (proxy_.starts_with("socks5:")) proxy_.replace(0, 6, "socks5h");
  if (proxy_.starts_with("http:")) set(CURLOPT_PROXYPORT, 80L);
  set(CURLOPT_PROXY, proxy_.c_str());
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
  } else if (const auto file = usual_authorities()) {
    set(CURLOPT_CAINFO, file->c_str());
  }
  if (options.insecure) {
    set(CURLOPT_SSL_VERIFYPEER, 0L);
    set(CURLOPT_SSL_VERIFYHOST, 0L);
  }
}

bool EasyHandle::proxy_uses_tls() const {
  return to_lower(proxy_).starts_with("https://");
}

/// Go gives a proxy the server's TLS settings, so kubeconfigs count on that. The usual authorities hold too,
/// since a company's proxy is rarely signed by a cluster's.
void EasyHandle::configure_proxy_tls(const HttpOptions& options) const {
  // With HTTP/2 inside the proxy's TLS, libcurl 7.88 may never deliver a concurrent stream's reply.
  set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
  set_pem(CURLOPT_PROXY_SSLCERT_BLOB, options.certificate_pem);
  set_pem(CURLOPT_PROXY_SSLKEY_BLOB, options.key_pem);
  const auto usual = usual_authorities();
  // The environment's proxy, and its password, are no part of the server whose certificate is excused.
  if (options.insecure && !options.proxy_url.empty()) {
    set(CURLOPT_PROXY_SSL_VERIFYPEER, 0L);
    set(CURLOPT_PROXY_SSL_VERIFYHOST, 0L);
  } else if (!options.ca_pem.empty()) {
    set_pem(CURLOPT_PROXY_CAINFO_BLOB, options.ca_pem + "\n" + (usual ? read_file(*usual) : ""));
  } else if (usual) {
    set(CURLOPT_PROXY_CAINFO, usual->c_str());
  }
}

void EasyHandle::throw_if_proxy_failed(CURLcode result, std::string_view server,
                                       std::string_view reason) const {
  long tunnel_status = 0;
  curl_easy_getinfo(get(), CURLINFO_HTTP_CONNECTCODE, &tunnel_status);
  if (result == CURLE_PEER_FAILED_VERIFICATION && proxy_uses_tls() && tunnel_status == 0) {
    throw TransportError{TransportError::Kind::refused,
                         fmt::format("cannot trust the proxy {}: {}", redact_url(proxy_), reason),
                         "add the proxy's certificate authority to the file that SSL_CERT_FILE names"};
  }
  // Inside a proxy's TLS, libcurl loses the reason why the server's handshake failed.
  if (result == CURLE_SSL_CONNECT_ERROR && proxy_uses_tls() && tunnel_status == 200) {
    throw TransportError{TransportError::Kind::unreachable,
                         fmt::format("cannot agree on TLS with {} through the proxy: {}", server, reason),
                         "check the server's address and the certificate authority given for it"};
  }
  if (tunnel_status == 403 || tunnel_status == 407) {
    throw TransportError{TransportError::Kind::refused,
                         fmt::format("the proxy {} refuses to connect to {}: status {}", redact_url(proxy_),
                                     server, tunnel_status),
                         "check the user and password in the proxy's URL, or list the server in NO_PROXY"};
  }
}

void EasyHandle::throw_failure(CURLcode result) const {
  using enum TransportError::Kind;
  const auto server = Url::parse(url_).authority();
  const std::string_view reason = error_text_[0] != '\0' ? error_text_.data() : curl_easy_strerror(result);
  throw_if_proxy_failed(result, server, reason);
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
