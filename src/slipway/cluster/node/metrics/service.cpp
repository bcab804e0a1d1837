#include "slipway/cluster/node/metrics/service.hpp"

#include <fmt/core.h>

#include "slipway/cluster/node/metrics/api.hpp"
#include "slipway/cluster/startup_probe.hpp"
#include "slipway/cluster/state/keys.hpp"
#include "slipway/cluster/state/node_layout.hpp"
#include "slipway/document/read/document.hpp"

namespace slipway::cluster {
namespace {

using namespace std::chrono_literals;

constexpr auto service_name = "slipway-metrics";
const kube::Resource api_services{"apiregistration.k8s.io", "v1", "APIService", "apiservices", false};
const std::string api_service_name = fmt::format("{}.{}", metrics_version, metrics_group);

bool is_ours(const Json& api_service) {
  return text_at(api_service, {"spec", "service", "name"}) == service_name;
}

net::TlsServer for_api_server_alone(const Directory& directory) {
  const auto read = [&](std::string_view file) { return read_file(directory.path() / file); };
  return net::TlsServer{{read(key_files::kubelet), read(key_files::kubelet_key)},
                        read(key_files::front_proxy_authority)};
}

Json apply_yaml(kube::Client& client, const kube::Resource& resource, std::string yaml,
                const Deadline& deadline) {
  return client.apply(resource, document::read_values(std::move(yaml), "a built-in object").at(0), deadline);
}

}  // namespace

MetricsService::MetricsService(const Directory& directory, const sandbox::Sandbox& sandbox,
                               const NodeRecord& node, kube::Client& client)
    : client_{client},
      address_{node.address},
      server_{sandbox.listen(address_, node_layout::metrics_port),
              [&client](const net::IncomingRequest& request) {
                return answer_metrics_request(client, request, Deadline{30s});
              },
              for_api_server_alone(directory)} {}

std::string MetricsService::publish(const Deadline& deadline) const {
  const auto metadata = [](std::string_view label) {
    return fmt::format("metadata: {{namespace: kube-system, name: {}, labels: {{{}}}}}\n", service_name,
                       label);
  };
  const auto ports = fmt::format("ports: [{{name: https, port: {}}}]", node_layout::metrics_port);
  apply_yaml(
      client_, kube::builtin::endpoint_slices(),
      metadata(fmt::format("kubernetes.io/service-name: {}", service_name)) +
          fmt::format("addressType: IPv4\nendpoints: [{{addresses: [{}], conditions: {{ready: true}}}}]\n{}",
                      address_, ports),
      deadline);
  // Before 1.34, the API server looks here.
  apply_yaml(client_, {"", "v1", "Endpoints", "endpoints", true},
             metadata("endpointslice.kubernetes.io/skip-mirror: 'true'") +
                 fmt::format("subsets: [{{addresses: [{{ip: {}}}], {}}}]", address_, ports),
             deadline);
  const auto service =
      apply_yaml(client_, kube::builtin::services(),
                 metadata("app.kubernetes.io/managed-by: slipway") +
                     fmt::format("spec: {{ports: [{{name: https, port: 443, targetPort: {}}}]}}",
                                 node_layout::metrics_port),
                 deadline);
  return text_at(service, {"spec", "clusterIP"});
}

void MetricsService::register_api(const Deadline& deadline) const {
  const auto present = client_.get(api_services, {}, api_service_name, deadline);
  if (present && !is_ours(*present)) return;
  // It has the fields of metrics-server's own APIService and no others, so that applying that one replaces
  // it.
  apply_yaml(client_, api_services,
             fmt::format(R"(
metadata: {{name: {}}}
spec:
  group: {}
  version: {}
  service: {{namespace: kube-system, name: {}}}
  insecureSkipTLSVerify: true
  groupPriorityMinimum: 100
  versionPriority: 100)",
                         api_service_name, metrics_group, metrics_version, service_name),
             deadline);
  await_success(client_, {.path = kube::GroupVersion{metrics_group, metrics_version}.path()}, deadline);
}

void MetricsService::withdraw(kube::Client& client, const Deadline& deadline) {
  const auto present = client.get(api_services, {}, api_service_name, deadline);
  if (present && is_ours(*present)) client.remove(api_services, *present, deadline);
}

}  // namespace slipway::cluster
