#include "slipway/cluster/node/requests.hpp"

#include "slipway/cluster/network/host_ports.hpp"
#include "slipway/cluster/node/node_set.hpp"

namespace slipway::cluster {
namespace {

JsonObject carry_out(NodeSet& nodes, const std::string& action, const Fields& request,
                     const Deadline& deadline) {
  if (action == "list") return nodes_json(nodes.list());
  if (action == "add") return {{"name", nodes.add(node_options_from(request.object("node")), deadline)}};
  if (action == "remove") {
    nodes.remove(request.text("name"), request.flag("force"), deadline);
    return {};
  }
  for (const auto& [name, change] : {std::pair{"stop", &NodeSet::stop},
                                     {"start", &NodeSet::start},
                                     {"disconnect", &NodeSet::disconnect},
                                     {"connect", &NodeSet::connect}}) {
    if (action == name) return {{"changed", (nodes.*change)(request.text("name"), deadline)}};
  }
  throw Error{"the cluster does not know the action " + action};
}

}  // namespace

Message answer_about_nodes(NodeSet& nodes, LoadBalancers& load_balancers, const Fields& request,
                           const Deadline& deadline) {
  const Deadline asked{std::chrono::milliseconds{request.count("timeoutMs")}, deadline.stop()};
  const auto action = request.text("action");
  return {"done", action == "ports" ? ports_json(load_balancers.refresh(asked))
                                    : carry_out(nodes, action, request, asked)};
}

JsonObject nodes_json(const std::vector<NodeStatus>& nodes) {
  JsonArray list;
  for (const auto& each : nodes) {
    list.emplace_back(JsonObject{{"name", each.name},
                                 {"status", to_string(each.state)},
                                 {"addresses", to_json_array(each.addresses)},
                                 {"reason", each.reason}});
  }
  return {{"nodes", list}};
}

JsonObject ports_json(const std::vector<ServicePort>& ports) {
  JsonArray list;
  for (const auto& each : ports) {
    list.emplace_back(JsonObject{{"namespace", each.namespace_name},
                                 {"service", each.service},
                                 {"port", each.port},
                                 {"protocol", to_string(each.protocol)},
                                 {"address", each.address}});
  }
  return {{"ports", list}};
}

}  // namespace slipway::cluster
