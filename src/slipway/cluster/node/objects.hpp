#pragma once

#include "slipway/cluster/state/record.hpp"
#include "slipway/kube/client.hpp"

// What Slipway itself writes to a cluster that has a node.
namespace slipway::cluster {

/// For a new cluster: the size of `directory`'s disk as the node's, the default StorageClass, the DNS
/// Service, and the authority's ConfigMap, without which no pod could start before the controllers have.
void create_node_objects(kube::Client& client, const NodeRecord& node, const Path& directory,
                         const Deadline& deadline);

/// The objects that hold the ports of this start: the API server's endpoint, and the registry's announcement.
/// Those that are right are not written, since a webhook for them may be a pod that is yet to start.
void publish_ports(kube::Client& client, const Record& record, const NodeRecord& node,
                   const Deadline& deadline);

/// Before the kubelet starts again: takes back the last run's word that the node, its pods and their
/// workloads are ready.
void withdraw_readiness(kube::Client& client, const NodeRecord& node, const Deadline& deadline);

/// Returns when the node is ready and takes pods. The taints that say otherwise are removed here, a second
/// before the controllers would. Throws `TimedOut` with the node's condition.
void await_node(kube::Client& client, const NodeRecord& node, const Deadline& deadline);

}  // namespace slipway::cluster
