#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "slipway/cluster/servers/durability.hpp"
#include "slipway/cluster/state/record.hpp"

// The servers' command lines. Paths are relative to the cluster's directory.
namespace slipway::cluster {

/// etcd listens on these two files of the private directory, so it needs no port and no other user can reach
/// it. It insists on names of the form "host:port".
constexpr std::string_view etcd_client_socket = "c:0";
constexpr std::string_view etcd_peer_socket = "p:0";

constexpr std::string_view controllers_kubeconfig = "controllers.kubeconfig";
/// With a node: where the API server asks for a way to a webhook, and the file that tells it so.
constexpr std::string_view egress_socket = "egress";
constexpr std::string_view egress_config = "egress.yaml";

std::vector<std::string> etcd_flags(const Record& record, Durability durability);
std::vector<std::string> apiserver_flags(const Record& record);
std::vector<std::string> kcp_arguments(const Record& record);
std::vector<std::string> scheduler_flags(const Record& record);
std::vector<std::string> controller_manager_flags(const Record& record);

}  // namespace slipway::cluster
