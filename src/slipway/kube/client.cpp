#include "slipway/kube/client.hpp"

#include <fmt/core.h>

#include <mutex>
#include <set>

#include "slipway/base/text/text.hpp"
#include "slipway/kube/object.hpp"
#include "slipway/kube/transport.hpp"
#include "slipway/net/http/retries.hpp"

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

struct Client::State {
  void report_warnings(const net::Response& response) {
    for (const auto& [name, value] : response.headers) {
      if (name != "warning") continue;
      for (const auto& text : warning_texts(value)) {
        std::unique_lock lock{mutex};
        const bool first_time = warnings_seen.insert(text).second;
        lock.unlock();
        if (first_time) progress.warning(text);
      }
    }
  }

  Connection connection;
  Progress progress;
  std::shared_ptr<Transport> transport = std::make_shared<Transport>(connection);
  std::mutex mutex;
  std::set<std::string> warnings_seen;
};

Client::Client(Connection connection, Progress progress)
    : state_{new State{normalized(std::move(connection)), std::move(progress)}} {}

Client::Client(const Client& parent, std::string_view path, Progress progress)
    : state_{new State{parent.connection(), std::move(progress), parent.state_->transport}} {
  state_->connection.server += path;
}

Client::~Client() = default;

const Connection& Client::connection() const {
  return state_->connection;
}

Transport& Client::transport() const {
  return *state_->transport;
}

net::Response Client::send(const Call& call, const Deadline& deadline, const net::BodySink& sink) {
  const auto send_once = [&] {
    auto response = transport().send(connection().server, call, deadline, sink);
    if (!call.quiet) state_->report_warnings(response);
    return response;
  };
  const auto may_repeat = [&](const Error& failure) {
    return net::is_broken_connection(failure) && call.method == "GET" && !sink;
  };
  return net::send_with_retries({most_retries, {50ms, 1s}}, deadline, send_once, net::has_retry_after,
                                may_repeat);
}

Json Client::request(const Call& call, const Deadline& deadline) {
  return body_of(send(call, deadline));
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
