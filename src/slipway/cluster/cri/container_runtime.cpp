#include "slipway/cluster/cri/container_runtime.hpp"

#include <fmt/core.h>

#include "slipway/base/backoff.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/cri/protobuf.hpp"
#include "slipway/cluster/state/node_layout.hpp"
#include "slipway/net/http/client.hpp"
#include "slipway/net/http/url.hpp"
#include "slipway/oci/reference.hpp"

// The few gRPC calls that Slipway makes are framed here without a library. The fields' numbers are those of
// Kubernetes' runtime/v1/api.proto, and of containerd's images.proto.
namespace slipway::cluster {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t frame_head_size = 5;

std::string grpc_frame(const std::string& message) {
  std::string frame(1, '\0');  // not compressed
  for (const int shift : {24, 16, 8, 0}) frame += static_cast<char>(message.size() >> shift);
  return frame + message;
}

struct Call {
  std::string method;
  std::string request;
  /// "cannot ACTION".
  std::string action;
  bool absence_will_do = false;
};

net::Response send(const std::string& socket, const Call& call, const Deadline& deadline) {
  // A client for each call, since libcurl 7.88 fails on the second request of such a connection.
  net::HttpClient runtime{{.unix_socket = socket, .plain_http2 = true}};
  return runtime.send({.method = "POST",
                       .url = "http://localhost/" + call.method,
                       .headers = {{"Content-Type", "application/grpc"},
                                   {"TE", "trailers"},
                                   {"containerd-namespace", "k8s.io"}},
                       .body = grpc_frame(call.request),
                       .silence = 1h},
                      deadline);
}

/// Every call may be repeated, so one that a restart has broken is.
Protobuf perform(const std::string& socket, const Call& call, const Deadline& deadline) {
  constexpr auto not_found = "5";
  std::string reason = "containerd does not answer";
  const auto attempt = [&]() -> std::optional<Protobuf> {
    try {
      const auto response = send(socket, call, deadline);
      if (response.ok() && response.body.size() >= frame_head_size) {
        return Protobuf{std::string_view{response.body}.substr(frame_head_size)};
      }
      // A refusal has no body, and so has its status among the headers.
      if (call.absence_will_do && response.header("grpc-status") == not_found) return Protobuf{{}};
      reason = net::percent_decode(response.header("grpc-message"));
      if (!contains(reason, "not initialized yet")) {
        throw Error{fmt::format("containerd cannot {}: {}", call.action,
                                reason.empty() ? "it gives no reason" : reason)};
      }
    } catch (const net::TransportError& error) {
      if (error.kind() == net::TransportError::Kind::refused) throw;
    }
    return std::nullopt;
  };
  // The patience begins with the first failure, which may come late in a long call.
  auto answer = attempt();
  if (!answer) answer = poll_until({5ms, 50ms}, deadline.at_most(1min), attempt);
  if (!answer) throw TimedOut{reason};
  return std::move(*answer);
}

std::string about_image(const std::string& name) {
  return Protobuf::field(1, Protobuf::field(1, name));
}

}  // namespace

Path runtime_socket_of(pid_t init) {
  return fmt::format("/proc/{}/root{}", init, node_layout::runtime_socket);
}

Path runtime_relay_in(const Path& cluster_directory) {
  return cluster_directory / "runtime";
}

void ContainerRuntime::pull(const std::string& name, const Deadline& deadline) const {
  perform(socket_, {"runtime.v1.ImageService/PullImage", about_image(name), "take " + name}, deadline);
}

std::vector<RuntimeImage> ContainerRuntime::images(const Deadline& deadline) const {
  enum Field : std::uint8_t { id = 1, tags = 2, digests = 3, size = 4 };
  const auto reply =
      perform(socket_, {"runtime.v1.ImageService/ListImages", {}, "list its images"}, deadline);
  std::vector<RuntimeImage> found;
  for (const auto& entry : reply.texts(1)) {
    const Protobuf image{entry};
    auto names = image.texts(tags);
    for (auto& name : image.texts(digests)) names.push_back(std::move(name));
    found.push_back({image.text(id), std::move(names), image.number(size)});
  }
  return found;
}

std::set<std::string> ContainerRuntime::images_in_use(const Deadline& deadline) const {
  enum Field : std::uint8_t { image_ref = 5, state = 6 };
  constexpr std::uint64_t exited = 2;
  const auto reply =
      perform(socket_, {"runtime.v1.RuntimeService/ListContainers", {}, "list its containers"}, deadline);
  std::set<std::string> digests;
  for (const auto& entry : reply.texts(1)) {
    const Protobuf container{entry};
    if (container.number(state) != exited) digests.merge(oci::digests_in(container.text(image_ref)));
  }
  return digests;
}

void ContainerRuntime::remove_image(const std::string& id, const Deadline& deadline) const {
  perform(socket_, {"runtime.v1.ImageService/RemoveImage", about_image(id), "remove " + id}, deadline);
}

/// Kubernetes' interface can remove only a whole image.
void ContainerRuntime::remove_name(const std::string& name, const Deadline& deadline) const {
  perform(socket_,
          {.method = "containerd.services.images.v1.Images/Delete",
           .request = Protobuf::field(1, name),
           .action = "remove " + name,
           .absence_will_do = true},
          deadline);
}

std::vector<RuntimeContainer> ContainerRuntime::running_containers(const Deadline& deadline) const {
  enum Field : std::uint8_t { id = 1, state = 6, labels = 8 };
  constexpr std::uint64_t running = 1;
  const auto reply =
      perform(socket_, {"runtime.v1.RuntimeService/ListContainers", {}, "list its containers"}, deadline);
  std::vector<RuntimeContainer> found;
  for (const auto& entry : reply.texts(1)) {
    const Protobuf container{entry};
    if (container.number(state) != running) continue;
    auto label = container.text_map(labels);
    found.push_back(
        {container.text(id), label["io.kubernetes.container.name"], label["io.kubernetes.pod.uid"]});
  }
  return found;
}

void ContainerRuntime::execute(const std::string& id, const std::vector<std::string>& command,
                               const Deadline& deadline) const {
  auto request = Protobuf::field(1, id);
  for (const auto& word : command) request += Protobuf::field(2, word);
  perform(socket_, {"runtime.v1.RuntimeService/ExecSync", request, "run a command in " + id}, deadline);
}

void ContainerRuntime::stop_container(const std::string& id, std::chrono::seconds grace,
                                      const Deadline& deadline) const {
  const auto request = Protobuf::field(1, id) + Protobuf::field(2, grace.count());
  perform(socket_, {"runtime.v1.RuntimeService/StopContainer", request, "stop " + id}, deadline);
}

}  // namespace slipway::cluster
