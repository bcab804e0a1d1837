#include "slipway/cluster/node/pod_shutdown.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "slipway/base/backoff.hpp"
#include "slipway/base/parallel.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/cri/container_runtime.hpp"
#include "slipway/kube/object.hpp"
#include "slipway/net/http/url.hpp"

namespace slipway::cluster {
namespace {

using namespace std::chrono_literals;

/// What the kubelet leaves a container whose hook has used up the grace period.
constexpr auto least_grace = 2s;
/// For a killed container to be gone.
constexpr auto time_to_die = 5s;

/// The IDs of a pod's running containers, by their names.
using ContainerIds = StringMap;

/// "/PATH?QUERY" as a hook has it, which may or may not be encoded already.
kube::Call get_below(const std::string& base, const std::string& target) {
  const auto parts = cut(target, "?");
  kube::Call call{.path = base, .accept = "*/*", .quiet = true};
  std::string_view path = parts.before;
  if (path.starts_with('/')) path.remove_prefix(1);
  for (const auto& segment : split(path, '/'))
    call.path += "/" + net::percent_encode(net::percent_decode(segment));
  for (const auto& parameter : split(parts.after, '&')) {
    const auto pair = cut(parameter, "=");
    call.query.emplace_back(net::percent_decode(pair.before), net::percent_decode(pair.after));
  }
  return call;
}

std::int64_t port_number(const Json& container, const Json& port) {
  for (const auto& declared : items_at(container, {"ports"})) {
    if (value_at(declared, {"name"}) == port) return integer_at(declared, {"containerPort"}).value_or(0);
  }
  return integer_at(port, {}).value_or(0);
}

class PodShutdown {
 public:
  PodShutdown(kube::Client& client, const ContainerRuntime& runtime, const Json& pod,
              const ContainerIds& running, const Deadline& grace)
      : client_{client},
        runtime_{runtime},
        pod_{pod},
        running_{running},
        grace_{grace.at_most(std::chrono::seconds{
            std::min<std::int64_t>(seconds_allowed(pod), std::chrono::seconds{24h}.count())})} {}

  void run() const {
    if (text_at(pod_, {"spec", "restartPolicy"}) != "Always") mark_failed();
    std::vector<const Json*> first;
    std::vector<const Json*> sidecars;
    for (const auto* list : {"initContainers", "containers", "ephemeralContainers"}) {
      for (const auto& container : items_at(pod_, {"spec", list})) {
        if (!running_.contains(text_at(container, {"name"}))) continue;
        const bool is_sidecar =
            std::string_view{list} == "initContainers" && text_at(container, {"restartPolicy"}) == "Always";
        (is_sidecar ? sidecars : first).push_back(&container);
      }
    }
    parallel_for_each(first, first.size(), [&](const Json* container) { stop(*container); });
    for (const auto* sidecar : std::views::reverse(sidecars)) stop(*sidecar);
  }

 private:
  static std::int64_t seconds_allowed(const Json& pod) {
    return integer_at(pod, {"metadata", "deletionGracePeriodSeconds"})
        .value_or(integer_at(pod, {"spec", "terminationGracePeriodSeconds"}).value_or(30));
  }

  std::string path_to(const std::string& name, std::string_view subresource) const {
    return fmt::format("{}/{}", kube::builtin::pods().path(kube::namespace_of(pod_), name), subresource);
  }

  /// In the words of the kubelet's own node shutdown, which a Job's failure policy can match.
  void mark_failed() const {
    const auto* message = "Pod was terminated in response to imminent node shutdown.";
    const JsonObject condition{{"type", "DisruptionTarget"},
                               {"status", "True"},
                               {"reason", "TerminationByKubelet"},
                               {"message", message}};
    const JsonObject status{{"phase", "Failed"},
                            {"reason", "Terminated"},
                            {"message", message},
                            {"conditions", JsonArray{condition}}};
    auto call = kube::merge_patch(path_to(kube::name_of(pod_), "status"), JsonObject{{"status", status}});
    call.content_type = "application/strategic-merge-patch+json";
    client_.request(call, overtime(least_grace));
  }

  void stop(const Json& container) const {
    const auto& id = running_.at(text_at(container, {"name"}));
    run_hook(container, id);
    const auto left =
        std::max(std::chrono::ceil<std::chrono::seconds>(grace_.time() - Clock::now()), least_grace);
    runtime_.stop_container(id, left, overtime(least_grace + time_to_die));
  }

  void run_hook(const Json& container, const std::string& id) const try {
    const auto& hook = value_at(container, {"lifecycle", "preStop"});
    if (const auto* exec = find_at(hook, {"exec"}))
      runtime_.execute(id, strings_at(*exec, {"command"}), grace_);
    if (const auto* request = find_at(hook, {"httpGet"})) send(*request, container);
    if (const auto seconds = integer_at(hook, {"sleep", "seconds"}))
      grace_.pause_for(std::chrono::seconds{*seconds});
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the kubelet, too, goes on to the signal
  }

  void send(const Json& request, const Json& container) const {
    const auto target = fmt::format("{}:{}:{}", to_lower(text_at(request, {"scheme"})), kube::name_of(pod_),
                                    port_number(container, value_at(request, {"port"})));
    auto call = get_below(path_to(target, "proxy"), text_at(request, {"path"}));
    for (const auto& header : items_at(request, {"httpHeaders"})) {
      call.headers.emplace_back(text_at(header, {"name"}), text_at(header, {"value"}));
    }
    client_.send(call, grace_);
  }

  Deadline overtime(Duration extra) const {
    return Deadline{std::max(grace_.time() + extra - Clock::now(), Duration::zero()), grace_.stop()};
  }

  kube::Client& client_;
  const ContainerRuntime& runtime_;
  const Json& pod_;
  const ContainerIds& running_;
  const Deadline grace_;
};

/// The API server may be restarting.
std::vector<Json> list_pods(kube::Client& client, const Deadline& deadline) {
  return retry_until({50ms, 1s}, deadline, [&] {
    return client.list({.resource = kube::builtin::pods(), .quiet = true}, deadline).items;
  });
}

}  // namespace

void shut_down_pods(kube::Client& client, const sandbox::Sandbox& sandbox, const Deadline& grace) {
  const ContainerRuntime runtime{runtime_socket_of(sandbox.pid())};
  std::map<std::string, ContainerIds> running;
  for (const auto& container : runtime.running_containers(grace)) {
    running[container.pod_uid][container.name] = container.id;
  }
  if (running.empty()) return;
  auto pods = list_pods(client, grace);
  std::erase_if(pods, [&](const Json& pod) { return !running.contains(kube::uid_of(pod)); });
  parallel_for_each(pods, pods.size(), [&](const Json& pod) {
    try {
      PodShutdown{client, runtime, pod, running.at(kube::uid_of(pod)), grace}.run();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the other pods go on, and this one is killed
    }
  });
}

}  // namespace slipway::cluster
