#include "slipway/kube/pod.hpp"

#include <fmt/core.h>

#include "slipway/kube/client.hpp"

namespace slipway::kube {

Pod::Pod(const Connectable& cluster, std::string name, std::string namespace_name)
    : Pod{std::make_shared<Client>(cluster.connection()), std::move(name), std::move(namespace_name)} {}

Pod::Pod(std::shared_ptr<Client> client, std::string name, std::string namespace_name)
    : client_{std::move(client)}, name_{std::move(name)}, namespace_{std::move(namespace_name)} {
  if (namespace_.empty()) namespace_ = client_->connection().default_namespace;
  if (name_.empty()) throw Error{"a pod's name cannot be empty"};
}

std::string Pod::path_to(std::string_view subresource) const {
  return fmt::format("{}/{}", builtin::pods().path(namespace_, name_), subresource);
}

std::string Pod::describe() const {
  return fmt::format("pod/{} in {}", name_, namespace_);
}

std::string Pod::logs(const LogOptions& options) const {
  std::string text;
  stream_logs([&](std::string_view bytes) { text += bytes; }, options);
  return text;
}

void Pod::stream_logs(const OutputSink& sink, const LogOptions& options) const try {
  const auto flag = [](bool on) { return on ? "true" : ""; };
  Call call{.path = path_to("log"),
            .query = {{"container", options.container},
                      {"follow", flag(options.follow)},
                      {"previous", flag(options.previous)},
                      {"timestamps", flag(options.timestamps)},
                      {"tailLines", options.tail_lines ? std::to_string(*options.tail_lines) : ""},
                      {"sinceSeconds", options.since ? std::to_string(options.since->count()) : ""}},
            .accept = "application/json, */*"};
  // A container may say nothing for days. TCP's keepalive finds a dead connection.
  if (options.follow) call.silence = std::chrono::years{1};
  const auto response = client_->send(call, Deadline{options.timeout, options.stop},
                                      [&](const net::Response&, std::string_view bytes) {
                                        sink(bytes);
                                        return true;
                                      });
  if (!response.ok()) throw ApiError{Status::from_reply(response.status, response.body)};
} catch (Error& error) {
  error.add_context("cannot read the log of " + describe());
  throw;
}

}  // namespace slipway::kube
