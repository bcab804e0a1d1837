#include "slipway/cluster/node/server_pods.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include "slipway/base/backoff.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/node/objects.hpp"
#include "slipway/cluster/state/node_layout.hpp"
#include "slipway/document/write/yaml_writer.hpp"
#include "slipway/kube/object.hpp"
#include "slipway/kube/watch.hpp"

namespace slipway::cluster {
namespace {

constexpr auto server_pod_label = "slipway.dev/stands-for";
constexpr auto server_logs_inside = "/run/slipway/logs";
constexpr std::array control_plane_servers{"etcd", "kube-apiserver", "kube-controller-manager",
                                           "kube-scheduler"};
/// Slipway's own network plugin and NetworkPolicies are part of the supervisor, and have this log.
constexpr std::string_view network_server = "firewall";

/// The node's own kube-proxy, and the API server, say for themselves whether they are ready.
std::string probe_for(std::string_view server) {
  if (server == "kube-proxy") return "{host: 127.0.0.1, port: 10256, path: /livez}";
  const auto host = address_of(HubAddress::control_plane).to_string();
  if (server == "kube-apiserver")
    return fmt::format("{{host: {}, port: {}, path: /readyz, scheme: HTTPS}}", host, node_layout::api_port);
  return fmt::format("{{host: {}, port: {}, path: /{}}}", host, node_layout::health_port, server);
}

/// The user's taints may keep CoreDNS's pod off every node.
bool is_as_ready_as_it_gets(const Json& pod) {
  return kube::condition_of(pod, "Ready").is_true() ||
         (text_at(pod, {"metadata", "labels", server_pod_label}) == "coredns" &&
          kube::condition_of(pod, "PodScheduled").reason == "Unschedulable");
}

/// A pod's metadata and spec. `labels` are members of a mapping in YAML.
Json server_pod(std::string_view name, std::string_view server, std::string_view labels) {
  return object_from_yaml(fmt::format(
      R"(
metadata:
  labels: {{{labels}, {label}: {server}}}
  annotations:
    kubernetes.io/description: >-
      This pod stands for {server}, which Slipway runs outside it. It prints that server's log, and is ready when the server is.
spec:
  hostNetwork: true
  automountServiceAccountToken: false
  enableServiceLinks: false
  terminationGracePeriodSeconds: 1
  tolerations: [{{{taint}operator: Exists}}]
  containers:
    - name: {name}
      image: {image}
      imagePullPolicy: Never
      command: [/busybox, tail, -n, "+1", -f, /server.log]
      readinessProbe: {{httpGet: {probe}, periodSeconds: 1, timeoutSeconds: 15, failureThreshold: 1}}
      volumeMounts: [{{name: busybox, mountPath: /busybox, readOnly: true}}, {{name: log, mountPath: /server.log, readOnly: true}}]
  volumes:
    - {{name: busybox, hostPath: {{path: {programs}/busybox, type: File}}}}
    - {{name: log, hostPath: {{path: {logs}/{server}.log, type: File}}}}
)",
      fmt::arg("labels", labels),
      fmt::arg("taint", server == "coredns" ? "key: node-role.kubernetes.io/control-plane, " : ""),
      fmt::arg("label", server_pod_label), fmt::arg("server", server), fmt::arg("name", name),
      fmt::arg("image", node_layout::pause_image), fmt::arg("probe", probe_for(server)),
      fmt::arg("programs", node_layout::programs), fmt::arg("logs", server_logs_inside)));
}

}  // namespace

std::string static_pod_directory() {
  return Path{node_layout::configuration} / "manifests";
}

void equip_for_server_pods(SandboxSetup& setup, const Directory& directory, const Record& record,
                           const NodeRecord& node, const Deadline& deadline) {
  setup.show(record.component("busybox"), deadline);
  // A log is emptied, and never replaced. The directory keeps other users of the host away from it.
  const auto show_log = [&](std::string_view server, const Path& log) {
    fchmod(open_file(log, O_WRONLY | O_CREAT).get(), 0644);
    setup.layout.shown[fmt::format("{}/{}.log", server_logs_inside, server)] = canonical(log);
  };
  show_log("kube-proxy", directory.log_of(node.server_name("kube-proxy")));
  for (const auto server : {std::string_view{"coredns"}, network_server})
    show_log(server, directory.log_of(server));
  setup.write("manifests/.keep", "");
  if (node.slot != 0) return;
  for (const auto* server : control_plane_servers) {
    show_log(server, directory.log_of(server));
    auto pod = server_pod(server, server, fmt::format("component: {}, tier: control-plane", server));
    pod.as_object().insert({{"apiVersion", "v1"}, {"kind", "Pod"}});
    set_at(pod, {"metadata", "name"}, Json(server));
    set_at(pod, {"metadata", "namespace"}, Json("kube-system"));
    setup.write(fmt::format("manifests/{}.yaml", server), document::to_yaml(pod));
  }
}

std::unique_ptr<net::HttpServer> serve_server_health(const ClusterSandbox& hub, const ServerGroup& servers) {
  return std::make_unique<net::HttpServer>(
      hub.listen({address_of(HubAddress::control_plane), node_layout::health_port}),
      [&servers](const net::IncomingRequest& request) {
        const auto server = request.target.substr(1);
        return net::Response{.status = server == network_server || servers.is_running(server) ? 200 : 503};
      });
}

void create_server_workloads(kube::Client& client, const Deadline& deadline) {
  const auto create = [&](const char* kind, const char* name, std::string_view server, const char* app) {
    const auto label = fmt::format("k8s-app: {}", app);
    auto workload =
        object_from_yaml(fmt::format("metadata: {{namespace: kube-system, name: {0}, labels: "
                                     "{{{1}}}}}\nspec: {{selector: {{matchLabels: {{{1}}}}}}}",
                                     name, label));
    set_at(workload, {"spec", "template"}, server_pod(name, server, label));
    client.apply({"apps", "v1", kind, to_lower(kind) + "s", true}, workload, deadline);
  };
  client.send({.method = "POST",
               .path = kube::builtin::service_accounts().path("kube-system"),
               .body = R"({"metadata":{"name":"default"}})"},
              deadline);
  create("Deployment", "coredns", "coredns", "kube-dns");
  create("DaemonSet", "kube-proxy", "kube-proxy", "kube-proxy");
  create("DaemonSet", "kindnet", network_server, "kindnet");
}

void await_server_pods(kube::Client& client, std::size_t nodes, const Deadline& deadline) {
  const auto expected = control_plane_servers.size() + 1 + 2 * nodes;
  std::map<std::string, bool> pods;
  try {
    kube::watch(client,
                {.resource = kube::builtin::pods(),
                 .namespace_name = "kube-system",
                 .label_selector = server_pod_label},
                deadline, [&](const kube::WatchEvent& event) {
                  for (const auto& pod : event.objects)
                    pods[kube::name_of(pod)] = is_as_ready_as_it_gets(pod);
                  return std::cmp_less(std::ranges::count(pods, true, &decltype(pods)::value_type::second),
                                       expected);
                });
  } catch (const TimedOut&) {
    auto missing = fmt::format("{} of {} pods are there", pods.size(), expected);
    for (const auto& [name, is_ready] : pods) missing += is_ready ? "" : ", " + name + " is not ready";
    throw TimedOut{missing};
  }
}

}  // namespace slipway::cluster
