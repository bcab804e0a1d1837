#pragma once

#include "slipway/net/http.hpp"

namespace slipway::net {

/// As `HttpClient::send`, and sends the same request on to wherever up to ten redirects lead. It never goes
/// from https to http, and leaves the Authorization header behind when the origin changes.
Response send_following_redirects(HttpClient& client, Request request, const Deadline& deadline,
                                  const BodySink& sink = {});

/// Where a Location header leads from `url`. Throws `Error` if that would give up encryption.
std::string follow_location(const std::string& url, const std::string& location);

}  // namespace slipway::net
