#include "slipway/net/http/redirects.hpp"

#include <fmt/core.h>

#include "slipway/net/http/url.hpp"

namespace slipway::net {

bool is_redirect(const Response& response) {
  return response.status / 100 == 3 && !response.header("location").empty();
}

std::string follow_location(const std::string& url, const std::string& location) {
  auto next = resolve_url(url, location);
  if (Url::parse(url).scheme == "https" && Url::parse(next).scheme != "https") {
    throw Error{fmt::format("redirected to {}, which is not encrypted", redact_url(next))};
  }
  return next;
}

Response send_following_redirects(HttpClient& client, Request request, const Deadline& deadline,
                                  const BodySink& sink) {
  for (int hops = 0; hops <= most_redirects; ++hops) {
    auto response = client.send(request, deadline, sink);
    if (!is_redirect(response)) return response;
    auto next = follow_location(request.url, response.header("location"));
    if (Url::parse(next).origin() != Url::parse(request.url).origin()) {
      if (!request.body.empty()) return response;
      std::erase_if(request.headers, [](const auto& header) { return header.first == "Authorization"; });
    }
    request.url = std::move(next);
  }
  throw Error{fmt::format("more than {} redirects", most_redirects)};
}

}  // namespace slipway::net
