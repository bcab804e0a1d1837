#include "slipway/kube/client.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/backoff.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/kube/config/authenticator.hpp"
#include "slipway/kube/object.hpp"
#include "slipway/net/http/url.hpp"
#include "slipway/net/http/websocket.hpp"

namespace slipway::kube {
namespace {

using namespace std::chrono_literals;

constexpr int most_retries = 10;

Connection normalized(Connection connection) {
  if (!contains(connection.server, "://")) connection.server.insert(0, "https://");
  while (connection.server.ends_with('/')) connection.server.pop_back();
  if (connection.default_namespace.empty()) connection.default_namespace = "default";
  return connection;
}

std::optional<Duration> retry_after(const net::Response& response) {
  const auto seconds = parse_integer(response.header("retry-after"));
  if (!seconds || (response.status != 429 && response.status < 500)) return std::nullopt;
  return std::chrono::seconds{std::clamp<std::int64_t>(*seconds, 0, 3600)};
}

/// The texts of a header such as: 299 - "one", 299 - "a \"second\""
std::vector<std::string> warning_texts(std::string_view header) {
  std::vector<std::string> texts;
  while (header.starts_with("299 ")) {
    header = cut(header, "\"").after;
    auto& text = texts.emplace_back();
    for (; !header.empty() && header.front() != '"'; header.remove_prefix(1)) {
      if (header.front() == '\\' && header.size() > 1) header.remove_prefix(1);
      text += header.front();
    }
    header = trim(cut(header, ",").after);
  }
  return texts;
}

/// In a field selector these three characters need a backslash.
std::string escape_field_value(std::string_view value) {
  std::string escaped;
  for (const char c : value) {
    if (c == '\\' || c == ',' || c == '=') escaped += '\\';
    escaped += c;
  }
  return escaped;
}

}  // namespace

Call merge_patch(std::string path, const Json& patch) {
  return {.method = "PATCH",
          .path = std::move(path),
          .body = to_json(patch),
          .content_type = "application/merge-patch+json"};
}

Call Collection::list_call() const {
  Call call{.path = resource.path(namespace_name),
            .query = {{"labelSelector", label_selector},
                      {"fieldSelector", name.empty() ? "" : "metadata.name=" + escape_field_value(name)}},
            .quiet = quiet};
  if (metadata_only) {
    call.accept = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";
  }
  return call;
}

/// What the clients of one server have in common.
struct Client::Link {
  explicit Link(Connection to) : connection{std::move(to)} {}

  Connection connection;
  Authenticator authenticator{connection};
  std::mutex mutex;
  std::shared_ptr<net::HttpClient> transport;
};

Client::Client(Connection connection, Progress progress)
    : connection_{normalized(std::move(connection))},
      progress_{std::move(progress)},
      link_{std::make_shared<Link>(connection_)} {}

Client::Client(const Client& parent, std::string_view path, Progress progress)
    : connection_{parent.connection_}, progress_{std::move(progress)}, link_{parent.link_} {
  connection_.server += path;
}

net::Response Client::send(const Call& call, const Deadline& deadline, const net::BodySink& sink) {
  Backoff backoff{50ms, 1s};
  bool renewed = false;
  for (int retries = 0;; ++retries) {
    const auto credentials = link_->authenticator.current(deadline);
    try {
      auto response = transport_for(credentials)->send(build_request(call, credentials), deadline, sink);
      if (!call.quiet) report_warnings(response);
      if (response.status == 401 && !std::exchange(renewed, true) &&
          link_->authenticator.reject(credentials)) {
        continue;
      }
      const auto pause = retry_after(response);
      if (!pause || retries >= most_retries || !deadline.pause_for(*pause)) return response;
    } catch (const net::TransportError& error) {
      const bool repeatable =
          error.kind() == net::TransportError::Kind::broken && call.method == "GET" && !sink;
      if (!repeatable || retries >= most_retries || !backoff.pause(deadline)) throw;
    }
  }
}

Json Client::request(const Call& call, const Deadline& deadline) {
  return body_of(send(call, deadline));
}

net::WebSocket Client::upgrade(const Call& call, const Deadline& deadline) {
  for (bool renewed = false;; renewed = true) {
    const auto credentials = link_->authenticator.current(deadline);
    net::WebSocket socket{build_request(call, credentials), options_for(credentials), deadline};
    if (socket.accepted()) return socket;
    const auto& refusal = socket.response();
    if (refusal.status != 401 || renewed || !link_->authenticator.reject(credentials)) {
      throw ApiError{Status::from_reply(refusal.status, refusal.body)};
    }
  }
}

Json Client::apply(const Resource& resource, const Json& object, const Deadline& deadline) {
  auto typed = object;
  set_at(typed, {"apiVersion"}, Json(resource.api_version()));
  set_at(typed, {"kind"}, Json(resource.kind));
  return request({.method = "PATCH",
                  .path = resource.path(namespace_of(object), name_of(object)),
                  .query = {{"fieldManager", "slipway"}, {"force", "true"}},
                  .body = to_json(typed),
                  .content_type = "application/apply-patch+yaml"},
                 deadline);
}

Json Client::write(const Resource& resource, const Json& object, const Deadline& deadline) {
  const bool exists = !resource_version_of(object).empty();
  return request({.method = exists ? "PUT" : "POST",
                  .path = resource.path(namespace_of(object), exists ? name_of(object) : ""),
                  .query = {{"fieldManager", "slipway"}},
                  .body = to_json(object)},
                 deadline);
}

void Client::remove(const Resource& resource, const Json& object, const Deadline& deadline) {
  const JsonObject options{{"propagationPolicy", "Background"},
                           {"preconditions", JsonObject{{"uid", uid_of(object)}}}};
  const auto response = send({.method = "DELETE",
                              .path = resource.path(namespace_of(object), name_of(object)),
                              .body = to_json(options)},
                             deadline);
  if (response.status != 404 && response.status != 409) body_of(response);
}

std::optional<Json> Client::get(const Resource& resource, std::string_view namespace_name,
                                std::string_view name, const Deadline& deadline) {
  const auto response = send({.path = resource.path(namespace_name, name)}, deadline);
  if (response.status == 404) return std::nullopt;
  return body_of(response);
}

Listing Client::list(const Collection& collection, const Deadline& deadline, const ListOptions& options) {
  Listing listing;
  std::string token;
  std::size_t seen = 0;
  while (true) {
    auto call = collection.list_call();
    call.query.emplace_back("limit", std::to_string(options.page_size));
    call.query.emplace_back("continue", token);
    const auto response = send(call, deadline);
    if (response.status == 410 && !token.empty()) return list(collection, deadline, options);

    auto page = body_of(response);
    if (auto* items = find_at(page, {"items"}); items != nullptr && items->is_array()) {
      seen += items->get_array().size();
      for (auto& item : items->get_array()) {
        if (!options.keep || options.keep(item)) listing.items.push_back(std::move(item));
      }
    }
    listing.resource_version = resource_version_of(page);
    token = text_at(page, {"metadata", "continue"});
    listing.complete = token.empty();
    if (listing.complete || seen >= options.enough) return listing;
  }
}

net::Request Client::build_request(const Call& call, const Credentials& credentials) const {
  net::Request request{.method = call.method,
                       .url = connection_.server + call.path,
                       .headers = credentials.headers,
                       .body = call.body,
                       .silence = call.silence};
  char separator = contains(call.path, "?") ? '&' : '?';
  for (const auto& [key, value] : call.query) {
    if (!value.empty()) {
      request.url += fmt::format("{}{}={}", std::exchange(separator, '&'), key, net::percent_encode(value));
    }
  }
  request.headers.insert(request.headers.end(), call.headers.begin(), call.headers.end());
  request.headers.emplace_back("Accept", call.accept);
  if (call.method != "GET") request.headers.emplace_back("Content-Type", call.content_type);
  return request;
}

net::HttpOptions Client::options_for(const Credentials& credentials) const {
  return {.ca_pem = connection_.ca_pem,
          .insecure = connection_.insecure_skip_tls_verify,
          .server_name = connection_.tls_server_name,
          .certificate_pem = credentials.certificate_pem,
          .key_pem = credentials.key_pem,
          .proxy_url = connection_.proxy_url,
          .compression = !connection_.disable_compression};
}

/// A new certificate needs new connections. The old ones close when their last request ends.
std::shared_ptr<net::HttpClient> Client::transport_for(const Credentials& credentials) {
  const std::scoped_lock lock{link_->mutex};
  auto& transport = link_->transport;
  if (!transport || transport->options().certificate_pem != credentials.certificate_pem) {
    transport = std::make_shared<net::HttpClient>(options_for(credentials));
  }
  return transport;
}

void Client::report_warnings(const net::Response& response) {
  for (const auto& [name, value] : response.headers) {
    if (name != "warning") continue;
    for (const auto& text : warning_texts(value)) {
      std::unique_lock lock{mutex_};
      const bool first_time = warnings_seen_.insert(text).second;
      lock.unlock();
      if (first_time) progress_.warning(text);
    }
  }
}

Json body_of(const net::Response& response) {
  if (!response.ok()) throw ApiError{Status::from_reply(response.status, response.body)};
  try {
    return parse_json(response.body);
  } catch (const Error& error) {
    throw Error{fmt::format("the server's reply is {}", error.message()),
                "check that the address is a Kubernetes API server's"};
  }
}

}  // namespace slipway::kube
