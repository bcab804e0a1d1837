#include "slipway/cluster/nodes.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <array>

#include "slipway/cluster/cluster.hpp"
#include "slipway/cluster/control.hpp"
#include "slipway/cluster/node/exec.hpp"

namespace slipway::cluster {
namespace {

using namespace std::chrono_literals;

constexpr std::array node_states{"starting", "running", "disconnected", "stopped"};

Cluster cluster_behind(const kube::Connectable& target) {
  auto cluster = Cluster::find(target.connection());
  if (!cluster) throw Error{"only a cluster of Slipway's has nodes that Slipway can manage"};
  cluster->node();
  return std::move(*cluster);
}

std::string content_of(const Fd& file) {
  lseek(file.get(), 0, SEEK_SET);
  return read_all(file.get(), 256 * mebibyte);
}

}  // namespace

std::string_view to_string(NodeStatus::State state) {
  return node_states.at(static_cast<std::size_t>(state));
}

Nodes::Nodes(const kube::Connectable& cluster, Duration timeout, std::stop_token stop)
    : directory_{cluster_behind(cluster).directory().path()}, timeout_{timeout}, stop_{std::move(stop)} {}

/// The supervisor keeps the time, since it knows what was missing.
Json Nodes::ask(std::string_view action, JsonObject details) const {
  details.insert({{"action", action}, {"timeoutMs", timeout_ / 1ms}});
  return ask_about_nodes(Directory{directory_}, "nodes", std::move(details), "done", Deadline{stop_}).body;
}

bool Nodes::change(std::string_view action, const std::string& name) const {
  const auto answer = ask(action, {{"name", name}});
  return Fields{answer}.flag("changed");
}

std::vector<NodeStatus> Nodes::list() const {
  const auto answer = ask("list");
  std::vector<NodeStatus> nodes;
  for (const auto& each : Fields{answer}.objects("nodes")) {
    const auto state = std::ranges::find(node_states, each.text("status")) - node_states.begin();
    nodes.push_back({each.text("name"), static_cast<NodeStatus::State>(state), each.texts("addresses"),
                     each.text("reason")});
  }
  return nodes;
}

std::string Nodes::add(const NodeOptions& node) const {
  auto here = node;
  here.mounts = resolved_mounts(node.mounts);
  const auto answer = ask("add", {{"node", node_options_to_json(here)}});
  return Fields{answer}.text("name");
}

void Nodes::remove(const std::string& name, bool force) const {
  ask("remove", {{"name", name}, {"force", force}});
}

bool Nodes::stop(const std::string& name) const {
  return change("stop", name);
}

bool Nodes::start(const std::string& name) const {
  return change("start", name);
}

bool Nodes::disconnect(const std::string& name) const {
  return change("disconnect", name);
}

bool Nodes::connect(const std::string& name) const {
  return change("connect", name);
}

NodeExecResult Nodes::exec(const std::string& name, const std::vector<std::string>& command) const {
  if (command.empty()) throw Error{"no command was given"};
  const auto output = make_memory_file("output");
  const auto errors = make_memory_file("errors");
  const Deadline deadline{timeout_, stop_};
  const auto status =
      spawn_in_node(Directory{directory_}, name, command,
                    {{STDOUT_FILENO, output.get()}, {STDERR_FILENO, errors.get()}}, {}, deadline)
          .wait(deadline);
  if (!status)
    throw TimedOut{fmt::format("{} did not end within {}", command.front(), format_duration(timeout_))};
  return {status->code, content_of(output), content_of(errors)};
}

std::vector<ServicePort> Nodes::ports() const {
  const auto answer = ask("ports");
  std::vector<ServicePort> ports;
  for (const auto& each : Fields{answer}.objects("ports")) {
    ports.push_back({each.text("namespace"), each.text("service"), each.port("port"),
                     each.text("protocol") == "UDP" ? Protocol::udp : Protocol::tcp, each.text("address")});
  }
  return ports;
}

}  // namespace slipway::cluster
