#include "slipway/cluster/container_runtime.hpp"

#include <fmt/core.h>

#include "slipway/base/backoff.hpp"
#include "slipway/base/text.hpp"
#include "slipway/cluster/node_layout.hpp"
#include "slipway/net/http.hpp"
#include "slipway/net/url.hpp"

// The one gRPC call that Slipway makes, with the one string that it holds, is framed here without a library.
namespace slipway::cluster {
namespace {

using namespace std::chrono_literals;

/// A protobuf message whose field 1 is `content`.
std::string first_field(const std::string& content) {
  std::string message = "\x0a";
  auto size = content.size();
  for (; size >= 0x80; size >>= 7) message += static_cast<char>(size | 0x80);
  return message + static_cast<char>(size) + content;
}

std::string grpc_frame(const std::string& message) {
  std::string frame(1, '\0');  // not compressed
  for (const int shift : {24, 16, 8, 0}) frame += static_cast<char>(message.size() >> shift);
  return frame + message;
}

/// Empty for a success.
std::string try_pull(const std::string& socket, const std::string& image, const Deadline& deadline) {
  // A client for each call, since libcurl 7.88 fails on the second request of such a connection.
  net::HttpClient runtime{{.unix_socket = socket, .plain_http2 = true}};
  const auto response = runtime.send({.method = "POST",
                                      .url = "http://localhost/runtime.v1.ImageService/PullImage",
                                      .headers = {{"Content-Type", "application/grpc"}, {"TE", "trailers"}},
                                      .body = grpc_frame(first_field(first_field(image))),
                                      .silence = 1h},
                                     deadline);
  // A refusal has no body, and so has its status among the headers.
  if (response.ok() && !response.body.empty()) return {};
  const auto reason = net::percent_decode(response.header("grpc-message"));
  return reason.empty() ? "it gives no reason" : reason;
}

}  // namespace

Path runtime_socket_of(pid_t init) {
  return fmt::format("/proc/{}/root{}", init, node_layout::runtime_socket);
}

Path runtime_relay_in(const Path& cluster_directory) {
  return cluster_directory / "runtime";
}

void pull_into_runtime(const std::string& socket, const std::string& image, const Deadline& deadline) {
  const auto patience = deadline.at_most(1min);
  for (Backoff backoff{5ms, 50ms};;) {
    std::string reason;
    try {
      reason = try_pull(socket, image, deadline);
      if (reason.empty()) return;
      if (!contains(reason, "not initialized yet")) {
        throw Error{fmt::format("containerd cannot take {}: {}", image, reason)};
      }
    } catch (const net::TransportError& error) {
      if (error.kind() != net::TransportError::Kind::unreachable) throw;
      reason = "containerd does not answer";
    }
    if (!backoff.pause(patience)) throw TimedOut{reason};
  }
}

}  // namespace slipway::cluster
