#include "slipway/oci/registry/session.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/net/http/redirects.hpp"
#include "slipway/net/http/retries.hpp"
#include "slipway/net/http/url.hpp"
#include "slipway/net/socket/address.hpp"

namespace slipway::oci {
namespace {

using namespace std::chrono_literals;
using net::TransportError;

/// One for a first token, and one for a scope that the server turns out to want besides.
constexpr int most_logins = 2;

net::RetryBudget retry_budget() {
  return {most_tries - 1, {250ms, 1s}};
}

bool may_pass(const Error& failure) {
  const auto* refusal = dynamic_cast<const RegistryError*>(&failure);
  return refusal != nullptr ? is_transient(refusal->status()) : net::is_broken_connection(failure);
}

std::string origin_of(const std::string& url) {
  return net::Url::parse(url).origin();
}

std::string host_of(const std::string& registry) {
  return registry == "docker.io" ? "registry-1.docker.io" : registry;
}

std::string scope_of(const std::string& repository, std::string_view actions) {
  return fmt::format("repository:{}:{}", repository, actions);
}

/// A TLS server answers plain HTTP with a 400, or by hanging up every time.
bool speaks_plain_http(net::HttpClient& http, const std::string& origin, const Deadline& deadline) try {
  const auto ask = [&] { return http.send({.url = origin + "/v2/"}, deadline); };
  const auto never = [](const net::Response&) { return false; };
  return net::send_with_retries({most_tries - 1, {0s, 0s}}, deadline, ask, never, net::is_broken_connection)
             .status != 400;
} catch (const TransportError&) {
  return false;  // the real request will say why
}

/// Any certificate will do here, since one that is not trusted is no reason to do without encryption.
bool speaks_tls(const std::string& origin, const Deadline& deadline) try {
  net::HttpClient{{.insecure = true}}.send({.url = origin + "/v2/"}, deadline);
  return true;
} catch (const TransportError& error) {
  return error.kind() != TransportError::Kind::unreachable;
}

}  // namespace

Session::Session(Reference repository, Access access)
    : repository_{std::move(repository)},
      access_{std::move(access)},
      encrypted_origin_{origin_of("https://" + host_of(repository_.registry))},
      plain_origin_{origin_of("http://" + host_of(repository_.registry))},
      http_{{.insecure = access_.insecure}},
      scopes_{scope_of(repository_.repository, "pull")} {}

void Session::want_access(const std::string& repository, std::string_view actions) {
  const std::scoped_lock lock{mutex_};
  std::erase_if(scopes_,
                [&](const std::string& scope) { return scope.starts_with(scope_of(repository, "")); });
  scopes_.insert(repository == repository_.repository ? scopes_.begin() : scopes_.end(),
                 scope_of(repository, actions));
}

Scopes Session::wanted_scopes() {
  const std::scoped_lock lock{mutex_};
  return scopes_;
}

std::string Session::url_of(std::string_view path, const Deadline& deadline) {
  const std::scoped_lock lock{mutex_};
  if (origin_.empty()) origin_ = find_origin(deadline);
  return fmt::format("{}/v2/{}/{}", origin_, repository_.repository, path);
}

std::string Session::find_origin(const Deadline& deadline) {
  const bool may_be_plain = net::is_loopback(net::Url::parse(plain_origin_).host) ||
                            (access_.plain_http && !speaks_tls(encrypted_origin_, deadline));
  return may_be_plain && speaks_plain_http(http_, plain_origin_, deadline) ? plain_origin_
                                                                           : encrypted_origin_;
}

Login& Session::login_for(const std::string& url) {
  const auto origin = origin_of(url);
  const std::scoped_lock lock{mutex_};
  const bool is_registry = origin == origin_ || origin == encrypted_origin_;
  const auto account = is_registry ? std::optional{Login::Account{repository_, access_}} : std::nullopt;
  return logins_.try_emplace(origin, http_, origin, account).first->second;
}

Reply Session::send(const net::Request& request, const Deadline& deadline, const net::BodySink& sink) {
  return send_with_retries(request, {wanted_scopes(), deadline, sink});
}

Reply Session::send_mount(const std::string& digest, const std::string& source, const Deadline& deadline) {
  auto scopes = wanted_scopes();
  if (source != repository_.repository) scopes.push_back(scope_of(source, "pull"));
  const auto path = fmt::format("blobs/uploads/?mount={}&from={}", net::percent_encode(digest),
                                net::percent_encode(source));
  return send_with_retries({.method = "POST", .url = url_of(path, deadline)}, {scopes, deadline, {}});
}

Reply Session::send_with_retries(const net::Request& request, const Errand& errand) {
  std::size_t delivered = 0;
  std::size_t repeated = 0;
  auto resuming = errand;
  if (errand.sink) {
    resuming.sink = [&](const net::Response& head, std::string_view bytes) {
      const auto news = bytes.substr(std::min(repeated, bytes.size()));
      repeated -= bytes.size() - news.size();
      delivered += news.size();
      return news.empty() || errand.sink(head, news);
    };
  }
  const auto send_again = [&] {
    repeated = delivered;
    return send_through_redirects(request, resuming);
  };
  return net::send_with_retries(
      retry_budget(), errand.deadline, send_again,
      [](const Reply& reply) { return is_transient(reply.status); }, may_pass);
}

Reply Session::send_through_redirects(net::Request request, const Errand& errand) {
  for (int hops = 0; hops <= net::most_redirects; ++hops) {
    Reply reply{send_logged_in(request, errand), request.url};
    if (!net::is_redirect(reply)) return reply;
    request.url = location_in(reply);
  }
  throw Error{fmt::format("{} redirects more than {} times", repository_.registry, net::most_redirects)};
}

net::Response Session::send_logged_in(const net::Request& request, const Errand& errand) {
  auto& login = login_for(request.url);
  auto authorization = login.authorization(errand.scopes);
  for (int logins = 0;; ++logins) {
    auto copy = request;
    if (!authorization.empty()) copy.headers.emplace_back("Authorization", authorization);
    auto response = http_.send(std::move(copy), errand.deadline, errand.sink);
    if (response.status != 401 || logins == most_logins) return response;
    auto fresh = login.renew(errand.scopes, authorization, Challenge::of(response), errand.deadline);
    if (fresh == authorization) return response;
    authorization = std::move(fresh);
  }
}

std::string Session::location_in(const Reply& reply) const {
  const auto location = reply.header("location");
  if (location.empty()) {
    throw Error{fmt::format("{} answered {} without a Location", net::redact_url(reply.url), reply.status)};
  }
  // Behind a front end that does its TLS, a registry may take itself for unencrypted.
  const auto next = net::Url::parse(net::resolve_url(reply.url, location));
  if (origin_of(reply.url) == encrypted_origin_ && next.origin() == plain_origin_) {
    return encrypted_origin_ + next.target;
  }
  return net::follow_location(reply.url, location);
}

void Session::require_success(const Reply& reply, std::string_view action) {
  if (!reply.ok()) throw login_for(reply.url).refusal(reply, action);
}

}  // namespace slipway::oci
