#include "slipway/cluster/node/metrics/service.hpp"

#include <fmt/core.h>

#include "slipway/cluster/node/metrics/api.hpp"
#include "slipway/cluster/node/objects.hpp"
#include "slipway/cluster/startup_probe.hpp"
#include "slipway/cluster/state/keys.hpp"
#include "slipway/cluster/state/node_layout.hpp"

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
  return net::TlsServer{{read(key_files::server), read(key_files::server_key)},
                        read(key_files::front_proxy_authority)};
}

}  // namespace

MetricsService::MetricsService(const Directory& directory, const sandbox::Sandbox& hub,
                               const Network& network, kube::Client& client)
    : client_{client},
      address_{address_of(HubAddress::control_plane, network.primary())},
      server_{hub.listen({address_, node_layout::metrics_port}),
              [&client](const net::IncomingRequest& request) {
                return answer_metrics_request(client, request, Deadline{30s});
              },
              for_api_server_alone(directory)} {}

net::IpAddress MetricsService::publish(const Deadline& deadline) const {
  publish_endpoint(client_, "kube-system", service_name, address_,
                   fmt::format("[{{name: https, port: {}, protocol: TCP}}]", node_layout::metrics_port),
                   deadline);
  const auto service = object_from_yaml(fmt::format(R"(
metadata: {{namespace: kube-system, name: {}, labels: {{app.kubernetes.io/managed-by: slipway}}}}
spec: {{ports: [{{name: https, port: 443, targetPort: {}}}]}})",
                                                    service_name, node_layout::metrics_port));
  return net::IpAddress::of(
      text_at(client_.apply(kube::builtin::services(), service, deadline), {"spec", "clusterIP"}));
}

void MetricsService::register_api(const Deadline& deadline) const {
  const auto present = client_.get(api_services, {}, api_service_name, deadline);
  if (present && !is_ours(*present)) return;
  // It has the fields of metrics-server's own APIService and no others, so that applying that one replaces
  // it.
  client_.apply(api_services,
                object_from_yaml(fmt::format(R"(
metadata: {{name: {}}}
spec:
  group: {}
  version: {}
  service: {{namespace: kube-system, name: {}}}
  insecureSkipTLSVerify: true
  groupPriorityMinimum: 100
  versionPriority: 100)",
                                             api_service_name, metrics_group, metrics_version, service_name)),
                deadline);
  await_success(client_, {.path = kube::GroupVersion{metrics_group, metrics_version}.path()}, deadline);
}

void MetricsService::withdraw(kube::Client& client, const Deadline& deadline) {
  const auto present = client.get(api_services, {}, api_service_name, deadline);
  if (present && is_ours(*present)) client.remove(api_services, *present, deadline);
}

}  // namespace slipway::cluster
