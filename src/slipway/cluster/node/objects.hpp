#pragma once

#include "slipway/cluster/state/record.hpp"
#include "slipway/kube/client.hpp"

// What Slipway itself writes to a cluster that has nodes, apart from the Nodes themselves.
namespace slipway::cluster {

Json object_from_yaml(std::string text);

/// Leads a Service to a server of the hub. `ports` is a list in YAML.
void publish_endpoint(kube::Client& client, const std::string& namespace_name, const std::string& service,
                      const net::IpAddress& address, std::string_view ports, const Deadline& deadline);

/// For a new cluster: the DNS Service, and the authority's ConfigMap, without which no pod could start before
/// the controllers have.
void create_cluster_objects(kube::Client& client, const Network& network, const Deadline& deadline);

/// At each start: the endpoints of the API server and of DNS, the registry's announcement, and CoreDNS's
/// ConfigMap if there is none. Those that are right are not written, since a webhook for them may be a pod
/// that is yet to start.
void publish_servers(kube::Client& client, const Record& record, const Deadline& deadline);

/// Until their controllers run, workloads would count the pods that were ready in the last run.
void withdraw_workload_readiness(kube::Client& client, const Deadline& deadline);

}  // namespace slipway::cluster
