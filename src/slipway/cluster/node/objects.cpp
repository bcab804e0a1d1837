#include "slipway/cluster/node/objects.hpp"

#include <fmt/core.h>

#include "slipway/base/parallel.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/node/access.hpp"
#include "slipway/cluster/node/controllers.hpp"
#include "slipway/cluster/state/node_layout.hpp"
#include "slipway/document/read/document.hpp"
#include "slipway/kube/local_registry.hpp"
#include "slipway/kube/object.hpp"
#include "slipway/kube/watch.hpp"

namespace slipway::cluster {
namespace {

namespace builtin = kube::builtin;

struct NodeObject {
  const kube::Resource& resource;
  Json object;
};

Json from_yaml(std::string text) {
  return document::read_values(std::move(text), "a built-in object").at(0);
}

/// The endpoint of a Service that a server of the node itself provides.
Json endpoint_slice(const NodeRecord& node, std::string_view namespace_name, std::string_view service,
                    std::string_view ports) {
  return from_yaml(fmt::format(R"(
metadata: {{namespace: {0}, name: {1}, labels: {{kubernetes.io/service-name: {1}}}}}
addressType: IPv4
endpoints: [{{addresses: [{2}], conditions: {{ready: true}}}}]
ports: {3})",
                               namespace_name, service, node.address, ports));
}

Json authority_config_map(std::string_view namespace_name, const std::string& ca_pem) {
  return JsonObject{{"metadata", JsonObject{{"namespace", namespace_name}, {"name", "kube-root-ca.crt"}}},
                    {"data", JsonObject{{"ca.crt", ca_pem}}}};
}

void mark_not_ready(kube::Client& client, const std::string& object_path, const Deadline& deadline) {
  client.send(
      {.method = "PATCH",
       .path = object_path + "/status",
       .body = R"({"status":{"conditions":[{"type":"Ready","status":"False","reason":"NodeRestarted"}]}})",
       .content_type = "application/strategic-merge-patch+json"},
      deadline);
}

/// Until their controllers run, workloads would count pods that are not ready any more.
void mark_none_ready(kube::Client& client, const kube::Resource& workloads, const Deadline& deadline) {
  const bool are_daemons = workloads.plural == "daemonsets";
  const auto* ready = are_daemons ? "numberReady" : "readyReplicas";
  const JsonObject none{
      {"status", JsonObject{{ready, 0}, {are_daemons ? "numberAvailable" : "availableReplicas", 0}}}};
  const auto has_ready = [&](const Json& each) { return integer_at(each, {"status", ready}) > 0; };
  for (const auto& each : client.list({workloads}, deadline, {.keep = has_ready}).items) {
    client.send(
        kube::merge_patch(workloads.path(kube::namespace_of(each), kube::name_of(each)) + "/status", none),
        deadline);
  }
}

/// A kubelet that does not police it states none, and a pod that asks for some would never be scheduled.
void offer_ephemeral_storage(kube::Client& client, const NodeRecord& node, const Path& directory,
                             const Deadline& deadline) {
  const JsonObject amount{{"ephemeral-storage", std::to_string(std::filesystem::space(directory).capacity)}};
  client.request(
      kube::merge_patch(builtin::nodes().path({}, node.name) + "/status",
                        JsonObject{{"status", JsonObject{{"capacity", amount}, {"allocatable", amount}}}}),
      deadline);
}

/// Returns whether there were none.
bool remove_startup_taints(kube::Client& client, const Json& node, const Deadline& deadline) {
  const auto taints = items_at(node, {"spec", "taints"});
  JsonArray kept;
  for (const auto& taint : taints) {
    if (!is_one_of(text_at(taint, {"key"}),
                   {"node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"})) {
      kept.push_back(taint);
    }
  }
  if (kept.size() == taints.size()) return true;

  // After a conflict, the watch brings the newer node.
  const JsonObject patch{{"metadata", JsonObject{{"resourceVersion", kube::resource_version_of(node)}}},
                         {"spec", JsonObject{{"taints", kept}}}};
  client.send(kube::merge_patch(builtin::nodes().path({}, kube::name_of(node)), patch), deadline);
  return false;
}

}  // namespace

void create_node_objects(kube::Client& client, const NodeRecord& node, const Path& directory,
                         const Deadline& deadline) {
  offer_ephemeral_storage(client, node, directory, deadline);
  constexpr auto dns_ports =
      "[{name: dns, port: 53, protocol: UDP}, {name: dns-tcp, port: 53, protocol: TCP}]";
  const auto& ca_pem = client.connection().ca_pem;
  const std::vector<NodeObject> all{
      {builtin::config_maps(), authority_config_map("default", ca_pem)},
      {builtin::storage_classes(), from_yaml(fmt::format(R"(
metadata: {{name: standard, annotations: {{storageclass.kubernetes.io/is-default-class: "true"}}}}
provisioner: {})",
                                                         volume_provisioner))},
      {builtin::services(), from_yaml(fmt::format(R"(
metadata: {{namespace: kube-system, name: kube-dns, labels: {{k8s-app: kube-dns}}}}
spec: {{clusterIP: {}, ports: {}}})",
                                                  node_layout::dns_service_address, dns_ports))},
      {builtin::endpoint_slices(), endpoint_slice(node, "kube-system", "kube-dns", dns_ports)}};
  parallel_for_each(all, all.size(),
                    [&](const NodeObject& each) { client.apply(each.resource, each.object, deadline); });
}

void publish_ports(kube::Client& client, const Record& record, const NodeRecord& node,
                   const Deadline& deadline) {
  const std::vector<NodeObject> all{
      {builtin::endpoint_slices(),
       endpoint_slice(node, "default", "kubernetes",
                      fmt::format("[{{name: https, port: {}, protocol: TCP}}]", record.port))},
      {builtin::config_maps(), kube::announce_own_registry(registry_name(record.registry_port))}};
  parallel_for_each(all, all.size(), [&](const NodeObject& each) {
    const auto& [resource, object] = each;
    const auto live = client.get(resource, kube::namespace_of(object), kube::name_of(object), deadline);
    const auto* content = object.as_object().contains("ports") ? "ports" : "data";
    if (!live || value_at(*live, {content}) != value_at(object, {content})) {
      client.apply(resource, object, deadline);
    }
  });
}

void withdraw_readiness(kube::Client& client, const NodeRecord& node, const Deadline& deadline) {
  std::vector paths{builtin::nodes().path({}, node.name)};
  const auto note = [&](const Json& pod) {
    if (text_at(pod, {"spec", "nodeName"}) == node.name && kube::condition_of(pod, "Ready").is_true()) {
      paths.push_back(builtin::pods().path(kube::namespace_of(pod), kube::name_of(pod)));
    }
    return false;
  };
  client.list({builtin::pods()}, deadline, {.keep = note});
  constexpr std::size_t at_once = 16;
  parallel_for_each(paths, at_once, [&](const std::string& path) { mark_not_ready(client, path, deadline); });
  for (const auto* plural : {"replicasets", "deployments", "statefulsets", "daemonsets"}) {
    mark_none_ready(client, {"apps", "v1", {}, plural, true}, deadline);
  }
}

void await_node(kube::Client& client, const NodeRecord& node, const Deadline& deadline) {
  std::string state = "it has not registered the node";
  try {
    kube::watch(client, {.resource = builtin::nodes(), .name = node.name}, deadline,
                [&](const kube::WatchEvent& event) {
                  if (event.objects.empty() || event.type == kube::WatchEvent::Type::deleted) return true;
                  const auto ready = kube::condition_of(event.objects.front(), "Ready");
                  state = "the node has " + ready.describe();
                  return !ready.is_true() || !remove_startup_taints(client, event.objects.front(), deadline);
                });
  } catch (const TimedOut&) {
    throw TimedOut{state};
  }
}

}  // namespace slipway::cluster
