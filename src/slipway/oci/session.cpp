#include "slipway/oci/session.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/backoff.hpp"
#include "slipway/base/encoding.hpp"
#include "slipway/base/text.hpp"
#include "slipway/net/address.hpp"
#include "slipway/net/redirects.hpp"
#include "slipway/net/url.hpp"

namespace slipway::oci {
namespace {

using namespace std::chrono_literals;

net::HttpOptions http_options(const Access& access) {
  return {.insecure = access.insecure};
}

/// A TLS server answers plain HTTP with a 400, or by hanging up every time.
bool answers_at(net::HttpClient& http, const std::string& origin, const Deadline& deadline) {
  for (int tries = 0; tries < most_tries; ++tries) {
    try {
      return http.send({.url = origin + "/v2/"}, deadline).status != 400;
    } catch (const net::TransportError& error) {
      if (error.kind() != net::TransportError::Kind::broken) break;
    }
  }
  return false;  // the real request will say why
}

std::string basic_authorization(const Credentials& credentials) {
  return "Basic " + to_base64(credentials.username + ":" + credentials.password);
}

std::string reasons_in(const net::Response& response) {
  const auto reply = parse_json_or_null(response.body);
  std::vector<std::string> reasons;
  for (const auto& error : items_at(reply, {"errors"})) {
    reasons.push_back(fmt::format("{} ({})", text_at(error, {"message"}), text_at(error, {"code"})));
  }
  constexpr std::size_t excerpt = 200;
  return reasons.empty() ? std::string{trim(response.body).substr(0, excerpt)} : join(reasons, "; ");
}

}  // namespace

Session::Session(Reference repository, Access access)
    : repository_{std::move(repository)}, access_{std::move(access)}, http_{http_options(access_)} {
  want_access(repository_.repository, "pull");
}

void Session::want_access(const std::string& repository, std::string_view actions) {
  const std::scoped_lock lock{mutex_};
  // The token in hand would not cover it, and a mount that lacks access is not refused but passed over.
  if (scopes_.insert(fmt::format("repository:{}:{}", repository, actions)).second) authorization_.clear();
}

std::string Session::url_of(std::string_view path, const Deadline& deadline) {
  const std::scoped_lock lock{mutex_};
  if (origin_.empty()) origin_ = net::Url::parse(find_origin(deadline)).origin();
  return fmt::format("{}/v2/{}/{}", origin_, repository_.repository, path);
}

std::string Session::find_origin(const Deadline& deadline) {
  const auto& registry = repository_.registry;
  const auto encrypted = "https://" + (registry == "docker.io" ? "registry-1.docker.io" : registry);
  const auto plain = "http://" + registry;
  const bool may_be_plain = net::is_loopback(net::Url::parse(encrypted).host) ||
                            (access_.plain_http && !answers_at(http_, encrypted, deadline));
  return may_be_plain && answers_at(http_, plain, deadline) ? plain : encrypted;
}

net::Response Session::send(const net::Request& request, const Deadline& deadline,
                            const net::BodySink& sink) {
  std::size_t delivered = 0;
  std::size_t repeated = 0;
  const net::BodySink resuming = [&](const net::Response& head, std::string_view bytes) {
    const auto news = bytes.substr(std::min(repeated, bytes.size()));
    repeated -= bytes.size() - news.size();
    delivered += news.size();
    return news.empty() || sink(head, news);
  };
  Backoff backoff{250ms, 1s};
  for (int tries = 1;; ++tries) {
    try {
      repeated = delivered;
      auto response = send_authorized(request, deadline, sink ? resuming : net::BodySink{});
      const bool passing = response.status == 429 || response.status >= 500;
      if (!passing || tries == most_tries || !backoff.pause(deadline)) return response;
    } catch (const net::TransportError& error) {
      const bool repeatable = error.kind() == net::TransportError::Kind::broken;
      if (!repeatable || tries == most_tries || !backoff.pause(deadline)) throw;
    }
  }
}

net::Response Session::send_authorized(net::Request request, const Deadline& deadline,
                                       const net::BodySink& sink) {
  std::unique_lock lock{mutex_};
  const bool to_registry = net::Url::parse(request.url).origin() == origin_;  // an upload may go elsewhere
  const auto used = authorization_;
  lock.unlock();
  const auto send_with = [&](const std::string& authorization) {
    auto copy = request;
    if (to_registry && !authorization.empty()) copy.headers.emplace_back("Authorization", authorization);
    return net::send_following_redirects(http_, std::move(copy), deadline, sink);
  };

  auto response = send_with(used);
  if (response.status != 401 || !to_registry) return response;
  lock.lock();
  // Of the threads that are refused together, one logs in.
  if (authorization_ == used || authorization_.empty()) {
    authorization_ = authorize(Challenge::parse(response.header("www-authenticate")), deadline);
  }
  const auto fresh = authorization_;
  lock.unlock();
  return fresh == used ? response : send_with(fresh);
}

std::string Session::authorize(const Challenge& challenge, const Deadline& deadline) {
  if (!looked_for_credentials_) credentials_ = find_credentials(repository_, deadline, access_);
  looked_for_credentials_ = true;
  if (credentials_ && !credentials_->bearer_token.empty()) return "Bearer " + credentials_->bearer_token;
  if (challenge.scheme == "bearer") return "Bearer " + fetch_token(challenge, deadline);
  return challenge.scheme == "basic" && credentials_ ? basic_authorization(*credentials_) : "";
}

std::string Session::fetch_token(Challenge challenge, const Deadline& deadline) {
  const auto realm = net::follow_location(origin_, challenge.parameters["realm"]);
  if (const auto url = net::Url::parse(realm);
      url.scheme != "https" && !access_.insecure && !net::is_loopback(url.host)) {
    throw Error{fmt::format("{} asks to log in at {}, which is not encrypted", repository_.registry,
                            net::redact_url(realm))};
  }

  net::Request request{.url = realm, .limit = mebibyte};
  const auto service = "service=" + net::percent_encode(challenge.parameters["service"]);
  if (credentials_ && !credentials_->identity_token.empty()) {
    request.method = "POST";
    request.body =
        fmt::format("grant_type=refresh_token&client_id=slipway&{}&scope={}&refresh_token={}", service,
                    net::percent_encode(join(std::vector(scopes_.begin(), scopes_.end()), " ")),
                    net::percent_encode(credentials_->identity_token));
    request.headers.emplace_back("Content-Type", "application/x-www-form-urlencoded");
  } else {
    request.url += (contains(realm, "?") ? "&" : "?") + service;
    for (const auto& scope : scopes_) request.url += "&scope=" + net::percent_encode(scope);
    if (credentials_) request.headers.emplace_back("Authorization", basic_authorization(*credentials_));
  }

  // A redirect would carry a refresh token along.
  const auto response = request.body.empty() ? net::send_following_redirects(http_, request, deadline)
                                             : http_.send(request, deadline);
  if (!response.ok()) throw refusal(response, "give a token");
  const auto reply = parse_json_or_null(response.body);
  for (const auto* key : {"token", "access_token"}) {
    if (auto token = text_at(reply, {key}); !token.empty()) return token;
  }
  throw Error{fmt::format("{} answered without a token", net::redact_url(realm))};
}

void Session::require_success(const net::Response& response, std::string_view action) {
  const std::scoped_lock lock{mutex_};
  if (!response.ok()) throw refusal(response, action);
}

RegistryError Session::refusal(const net::Response& response, std::string_view action) const {
  const auto& registry = repository_.registry;
  std::string hint = response.status == 404 ? "check the image's name and tag" : "";
  if (response.status == 429 || response.status >= 500) hint = "try again later";
  if (response.status == 401 || response.status == 403) {
    hint =
        credentials_
            ? fmt::format("check the image's name, and that the credentials from {} allow this",
                          credentials_->source)
            : fmt::format("check the image's name, and log in with docker, podman or crane: docker login {}",
                          registry);
  }
  const auto reasons = reasons_in(response);
  return {response.status,
          fmt::format("{} refuses to {}: status {}{}{}", registry, action, response.status,
                      reasons.empty() ? "" : ": ", reasons),
          hint};
}

}  // namespace slipway::oci
