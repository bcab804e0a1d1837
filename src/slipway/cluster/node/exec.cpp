#include "slipway/cluster/node/exec.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/environment.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/servers/sandboxed.hpp"
#include "slipway/cluster/state/node_layout.hpp"
#include "slipway/components/toolbox.hpp"

namespace slipway::cluster {

sandbox::InnerProcess spawn_in_node(const Directory& cluster, const std::string& node,
                                    std::vector<std::string> words, std::map<int, int> streams,
                                    const Progress& progress, const Deadline& deadline) {
  const auto nodes = Record::read(cluster.record_file()).data_plane.value().nodes;
  const auto found = std::ranges::find(nodes, node, &NodeRecord::name);
  if (found == nodes.end()) throw no_such_node(node, nodes);
  const auto sandbox = sandbox::Sandbox::visit(cluster.node(found->slot).door(), deadline);
  if (!sandbox) throw Error{fmt::format("the node {} is stopped", node), "start it first"};

  auto command = tool_command(std::move(words));
  command.descriptors = std::move(streams);
  command.is_attached = true;
  command.environment.insert(
      {{"CONTAINER_RUNTIME_ENDPOINT", fmt::format("unix://{}", node_layout::runtime_socket)},
       {"CONTAINERD_NAMESPACE", "k8s.io"}});
  if (const auto terminal = env("TERM")) command.environment["TERM"] = *terminal;
  Fd program;
  if (auto& name = command.arguments.front(); is_one_of(name, {"ctr", "crictl"})) {
    program = open_file(components::Toolbox{{}, progress}.require(name, deadline).path, O_PATH);
    command.descriptors[3] = program.get();
    name = "/proc/self/fd/3";
  }
  return sandbox->spawn(command);
}

}  // namespace slipway::cluster
