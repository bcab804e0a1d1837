#pragma once

#include "slipway/cluster/channel.hpp"
#include "slipway/cluster/nodes.hpp"

// The control socket's message "nodes", by its "action". Each has a "timeoutMs", and is answered with "done":
//
//   list                                    {nodes}
//   add {node}                              {name}
//   remove {name, force}
//   stop, start, disconnect, connect {name} {changed}
//   ports                                   {ports}
namespace slipway::cluster {

class LoadBalancers;
class NodeSet;

/// Throws `Error`.
Message answer_about_nodes(NodeSet& nodes, LoadBalancers& load_balancers, const Fields& request,
                           const Deadline& deadline);

// These are also what the commands print as JSON.
JsonObject nodes_json(const std::vector<NodeStatus>& nodes);
JsonObject ports_json(const std::vector<ServicePort>& ports);

}  // namespace slipway::cluster
