#include "slipway/cluster/node/objects.hpp"

#include <fmt/core.h>

#include "slipway/base/parallel.hpp"
#include "slipway/cluster/network/dns.hpp"
#include "slipway/cluster/node/images/routes.hpp"
#include "slipway/cluster/state/node_layout.hpp"
#include "slipway/document/read/document.hpp"
#include "slipway/kube/local_registry.hpp"
#include "slipway/kube/object.hpp"

namespace slipway::cluster {
namespace {

namespace builtin = kube::builtin;

constexpr auto dns_ports = "[{name: dns, port: 53, protocol: UDP}, {name: dns-tcp, port: 53, protocol: TCP}]";

/// Writes an object if it is missing, or differs in one of `fields`.
void correct(kube::Client& client, const kube::Resource& resource, const Json& object,
             std::initializer_list<std::string_view> fields, const Deadline& deadline) {
  const auto live = client.get(resource, kube::namespace_of(object), kube::name_of(object), deadline);
  if (live && std::ranges::all_of(fields, [&](std::string_view each) {
        return value_at(*live, {each}) == value_at(object, {each});
      }))
    return;
  client.apply(resource, object, deadline);
}

void do_all(const std::vector<std::function<void()>>& tasks) {
  parallel_for_each(tasks, tasks.size(), [](const auto& task) { task(); });
}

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

}  // namespace

Json object_from_yaml(std::string text) {
  return document::read_values(std::move(text), "a built-in object").at(0);
}

void publish_endpoint(kube::Client& client, const std::string& namespace_name, const std::string& service,
                      const net::IpAddress& address, std::string_view ports, const Deadline& deadline) {
  const auto object = [&](std::string_view label, std::string_view content) {
    return object_from_yaml(fmt::format("metadata: {{namespace: {}, name: {}, labels: {{{}}}}}\n{}",
                                        namespace_name, service, label, content));
  };
  correct(client, builtin::endpoint_slices(),
          object("kubernetes.io/service-name: " + service,
                 fmt::format("addressType: IPv{}\nendpoints: [{{addresses: ['{}'], conditions: {{ready: "
                             "true}}}}]\nports: {}",
                             address.version() == net::IpVersion::v4 ? 4 : 6, address.to_string(), ports)),
          {"endpoints", "ports"}, deadline);
  // Scripts look here, and so does an API server before 1.34.
  correct(
      client, {"", "v1", "Endpoints", "endpoints", true},
      object("endpointslice.kubernetes.io/skip-mirror: 'true'",
             fmt::format("subsets: [{{addresses: [{{ip: '{}'}}], ports: {}}}]", address.to_string(), ports)),
      {"subsets"}, deadline);
}

void create_cluster_objects(kube::Client& client, const Network& network, const Deadline& deadline) {
  const JsonObject authority{{"metadata", JsonObject{{"namespace", "default"}, {"name", "kube-root-ca.crt"}}},
                             {"data", JsonObject{{"ca.crt", client.connection().ca_pem}}}};
  const auto dns = object_from_yaml(fmt::format(R"(
metadata: {{namespace: kube-system, name: kube-dns, labels: {{k8s-app: kube-dns}}}}
spec: {{clusterIP: '{}', ports: {}}})",
                                                network.dns_service().to_string(), dns_ports));
  do_all({[&] { client.apply(builtin::config_maps(), authority, deadline); },
          [&] { correct(client, builtin::services(), dns, {}, deadline); }});
}

void publish_servers(kube::Client& client, const Record& record, const Deadline& deadline) {
  const auto version = record.data_plane->network.primary();
  const auto api_ports = fmt::format("[{{name: https, port: {}, protocol: TCP}}]", node_layout::api_port);
  const auto registry = kube::announce_own_registry(registry_name(record.data_plane->registry_port));
  do_all({[&] {
            publish_endpoint(client, "default", "kubernetes", address_of(HubAddress::control_plane, version),
                             api_ports, deadline);
          },
          [&] {
            publish_endpoint(client, "kube-system", "kube-dns", address_of(HubAddress::dns, version),
                             dns_ports, deadline);
          },
          [&] { correct(client, builtin::config_maps(), registry, {"data"}, deadline); },
          [&] { correct(client, builtin::config_maps(), ClusterDns::config_map(), {}, deadline); }});
}

void withdraw_workload_readiness(kube::Client& client, const Deadline& deadline) {
  for (const auto* plural : {"replicasets", "deployments", "statefulsets", "daemonsets"}) {
    mark_none_ready(client, {"apps", "v1", {}, plural, true}, deadline);
  }
}

}  // namespace slipway::cluster
