#include "slipway/oci/registry/login.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/text/encoding.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/net/http/redirects.hpp"
#include "slipway/net/http/url.hpp"
#include "slipway/net/socket/address.hpp"

namespace slipway::oci {
namespace {

using net::TransportError;

std::string basic_authorization(const Credentials& credentials) {
  return "Basic " + to_base64(credentials.username + ":" + credentials.password);
}

/// Whether `scope` names the same resource as `other`, and all of its actions.
bool covers(std::string_view scope, std::string_view other) {
  const auto resource = other.substr(0, other.rfind(':') + 1);
  if (resource.empty() || !scope.starts_with(resource)) return scope == other;
  const auto actions = split(scope.substr(resource.size()), ',');
  return std::ranges::all_of(split(other.substr(resource.size()), ','), [&](std::string_view action) {
    return std::ranges::count(actions, action) > 0;
  });
}

net::Request refresh_request(const std::string& url, const std::string& service, const Scopes& scopes,
                             const std::string& identity_token) {
  return {
      .method = "POST",
      .url = url,
      .headers = {{"Content-Type", "application/x-www-form-urlencoded"}},
      .body = fmt::format("grant_type=refresh_token&client_id=slipway&service={}&scope={}&refresh_token={}",
                          net::percent_encode(service), net::percent_encode(join(scopes, " ")),
                          net::percent_encode(identity_token)),
      .limit = mebibyte};
}

}  // namespace

Login::Login(net::HttpClient& http, std::string origin, std::optional<Account> account)
    : http_{http}, origin_{std::move(origin)}, account_{std::move(account)} {}

std::string Login::authorization(const Scopes& scopes) {
  const std::scoped_lock lock{mutex_};
  return authorizations_[scopes];
}

std::string Login::renew(const Scopes& scopes, const std::string& refused, const Challenge& challenge,
                         const Deadline& deadline) {
  const std::scoped_lock lock{mutex_};
  auto& current = authorizations_[scopes];
  if (current != refused) return current;

  if (account_ && !looked_for_credentials_) {
    credentials_ = find_credentials(account_->repository, deadline, account_->access);
    looked_for_credentials_ = true;
  }
  if (credentials_ && !credentials_->bearer_token.empty()) {
    current = "Bearer " + credentials_->bearer_token;
  } else if (challenge.scheme == "bearer") {
    const auto asked = scopes_to_ask_for(scopes, challenge, !refused.empty());
    current = "Bearer " + fetch_token(challenge, asked, deadline);
  } else if (challenge.scheme == "basic" && credentials_) {
    current = basic_authorization(*credentials_);
  }
  return current;
}

/// A challenge names only what one request needs, so the registry's first token is for all that is wanted.
/// Another origin has its own names for repositories, which only its challenge tells.
Scopes Login::scopes_to_ask_for(const Scopes& wanted, const Challenge& challenge, bool had_token) const {
  auto demanded = challenge.scopes();
  if (!account_) return demanded.empty() ? wanted : demanded;
  if (!had_token) return wanted;
  std::erase_if(demanded, [&](const std::string& other) {
    return std::ranges::any_of(wanted, [&](const std::string& scope) { return covers(scope, other); });
  });
  demanded.insert(demanded.end(), wanted.begin(), wanted.end());
  return demanded;
}

std::string Login::token_server(const Challenge& challenge) const {
  const auto named = challenge.parameter("realm");
  if (named.empty()) throw Error{server_name() + " asks for a token, but names no token server"};
  auto realm = net::resolve_url(origin_, named);
  const auto url = net::Url::parse(realm);
  const bool may_be_plain =
      origin_.starts_with("http:") &&
      (!credentials_ || http_.options().insecure || url.origin() == origin_ || net::is_loopback(url.host));
  if (url.scheme != "https" && !may_be_plain) {
    throw Error{
        fmt::format("{} asks to log in at {}, which is not encrypted", server_name(), net::redact_url(realm)),
        "have the registry name its token server by an https URL"};
  }
  return realm;
}

std::string Login::fetch_token(const Challenge& challenge, const Scopes& scopes, const Deadline& deadline) {
  const auto response = ask_token_server(challenge, scopes, deadline);
  if (!response.ok()) throw RegistryError::from(response, server_name(), "give a token", how_to_get_in());
  const auto reply = parse_json_or_null(response.body);
  for (const auto* key : {"token", "access_token"}) {
    if (auto token = text_at(reply, {key}); !token.empty()) return token;
  }
  throw TransportError{TransportError::Kind::broken,
                       net::redact_url(token_server(challenge)) + " answered without a token", "try again"};
}

net::Response Login::ask_token_server(const Challenge& challenge, const Scopes& scopes,
                                      const Deadline& deadline) try {
  const auto url = token_server(challenge);
  const auto service = challenge.parameter("service");
  if (credentials_ && !credentials_->identity_token.empty()) {
    auto response = net::send_following_redirects(
        http_, refresh_request(url, service, scopes, credentials_->identity_token), deadline);
    if (response.status != 404 && response.status != 405) return response;  // not every server knows OAuth
  }

  net::Request request{
      .url = url + (contains(url, "?") ? "&" : "?") + "service=" + net::percent_encode(service),
      .limit = mebibyte};
  for (const auto& scope : scopes) request.url += "&scope=" + net::percent_encode(scope);
  if (credentials_ && !credentials_->username.empty()) {
    request.headers.emplace_back("Authorization", basic_authorization(*credentials_));
  }
  return net::send_following_redirects(http_, std::move(request), deadline);
} catch (const TransportError& error) {
  if (error.kind() != TransportError::Kind::unreachable) throw;
  // The registry has just named this server, so the address is right and another try is worth making.
  throw TransportError{TransportError::Kind::broken, error.message(), error.hint()};
}

RegistryError Login::refusal(const net::Response& response, std::string_view action) {
  const std::scoped_lock lock{mutex_};
  return RegistryError::from(response, server_name(), action, how_to_get_in());
}

std::string Login::server_name() const {
  return account_ ? account_->repository.registry : origin_;
}

std::string Login::how_to_get_in() const {
  if (!account_) {
    return "the registry leads there, and no credentials are sent to another server; if that one is a "
           "registry too, use its name in the image's";
  }
  if (credentials_) {
    return fmt::format("check the image's name, and that the credentials from {} allow this",
                       credentials_->source);
  }
  return "check the image's name, and log in with docker, podman or crane: docker login " + server_name();
}

}  // namespace slipway::oci
