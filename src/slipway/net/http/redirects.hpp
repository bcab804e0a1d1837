#pragma once

#include "slipway/net/http/client.hpp"

namespace slipway::net {

inline constexpr int most_redirects = 10;

bool is_redirect(const Response& response);

/// As `HttpClient::send`, and sends the same request on to wherever redirects lead. It never goes from https
/// to http. What may be secret stays with the first origin: the Authorization header is left behind, and a
/// request with a body ends at the redirect.
Response send_following_redirects(HttpClient& client, Request request, const Deadline& deadline,
                                  const BodySink& sink = {});

/// Where a Location header leads from `url`. Throws `Error` if that would give up encryption.
std::string follow_location(const std::string& url, const std::string& location);

}  // namespace slipway::net
