#include "slipway/kube/transport.hpp"

#include <fmt/core.h>

#include "slipway/base/text/text.hpp"
#include "slipway/net/http/url.hpp"

namespace slipway::kube {
namespace {

net::Request build_request(const std::string& server, const Call& call, const Credentials& credentials) {
  net::Request request{.method = call.method,
                       .url = server + call.path,
                       .headers = credentials.headers,
                       .body = call.body,
                       .silence = call.silence};
  char separator = contains(call.path, "?") ? '&' : '?';
  for (const auto& [parameter, value] : call.query) {
    if (!value.empty()) {
      request.url +=
          fmt::format("{}{}={}", std::exchange(separator, '&'), parameter, net::percent_encode(value));
    }
  }
  request.headers.insert(request.headers.end(), call.headers.begin(), call.headers.end());
  request.headers.emplace_back("Accept", call.accept);
  if (call.method != "GET") request.headers.emplace_back("Content-Type", call.content_type);
  return request;
}

}  // namespace

net::Response Transport::send(const std::string& server, const Call& call, const Deadline& deadline,
                              const net::BodySink& sink) {
  for (bool renewed = false;; renewed = true) {
    const auto credentials = authenticator_.current(deadline);
    auto response = http_for(credentials)->send(build_request(server, call, credentials), deadline, sink);
    if (response.status != 401 || renewed || !authenticator_.reject(credentials)) return response;
  }
}

net::WebSocket Transport::upgrade(const std::string& server, const Call& call, const Deadline& deadline) {
  for (bool renewed = false;; renewed = true) {
    const auto credentials = authenticator_.current(deadline);
    net::WebSocket socket{build_request(server, call, credentials), options_for(credentials), deadline};
    if (socket.accepted()) return socket;
    const auto& refusal = socket.response();
    if (refusal.status != 401 || renewed || !authenticator_.reject(credentials)) {
      throw ApiError{Status::from_reply(refusal.status, refusal.body)};
    }
  }
}

net::HttpOptions Transport::options_for(const Credentials& credentials) const {
  return {.ca_pem = connection_.ca_pem,
          .insecure = connection_.insecure_skip_tls_verify,
          .server_name = connection_.tls_server_name,
          .certificate_pem = credentials.certificate_pem,
          .key_pem = credentials.key_pem,
          .proxy_url = connection_.proxy_url,
          .compression = !connection_.disable_compression};
}

/// A new certificate needs new connections. The old ones close when their last request ends.
std::shared_ptr<net::HttpClient> Transport::http_for(const Credentials& credentials) {
  const std::scoped_lock lock{mutex_};
  if (!http_ || http_->options().certificate_pem != credentials.certificate_pem) {
    http_ = std::make_shared<net::HttpClient>(options_for(credentials));
  }
  return http_;
}

}  // namespace slipway::kube
