#pragma once

#include <string>

#include "slipway/cluster/servers/sandboxed.hpp"
#include "slipway/kube/client.hpp"
#include "slipway/net/http/server.hpp"

// The servers are processes, but scripts look for them among the pods of kube-system. Each of these pods
// stands for one server: it prints the server's log, and is ready when the server is. All of it throws
// `Error`.
namespace slipway::cluster {

/// Inside a node.
std::string static_pod_directory();

/// Shows a node what those pods need, and gives the first one the control plane's static pods.
void equip_for_server_pods(SandboxSetup& setup, const Directory& directory, const Record& record,
                           const NodeRecord& node, const Deadline& deadline);

/// Answers the pods' readiness probes. `servers` must outlive the result.
std::unique_ptr<net::HttpServer> serve_server_health(const ClusterSandbox& hub, const ServerGroup& servers);

/// The Deployment for CoreDNS, and the DaemonSets for kube-proxy and the network.
void create_server_workloads(kube::Client& client, const Deadline& deadline);

/// Returns when all those pods of a new cluster are ready. Throws `TimedOut` with the others.
void await_server_pods(kube::Client& client, std::size_t nodes, const Deadline& deadline);

}  // namespace slipway::cluster
