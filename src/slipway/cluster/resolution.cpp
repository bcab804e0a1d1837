#include "slipway/cluster/resolution.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/error.hpp"
#include "slipway/base/hints.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/etcd/snapshot_file.hpp"
#include "slipway/cluster/node/config.hpp"
#include "slipway/cluster/node/policies.hpp"
#include "slipway/cluster/state/system.hpp"
#include "slipway/cluster/supervisor/diagnosis.hpp"
#include "slipway/components/toolbox.hpp"

namespace slipway::cluster {
namespace {

std::string checked_gates(const std::vector<std::string>& lists) {
  std::vector<std::string> gates;
  for (const auto& list : lists) {
    for (const auto gate : split(list, ',')) {
      const auto parts = cut(gate, "=");
      const auto value = to_lower(trim(parts.after));
      if (trim(parts.before).empty() || !is_one_of(value, {"true", "false"})) {
        throw Error{fmt::format("\"{}\" is not a feature gate", gate), "write it like Name=true"};
      }
      gates.push_back(fmt::format("{}={}", trim(parts.before), value));
    }
  }
  return join(gates, ",");
}

/// Servers run in the cluster's directory, so paths are made absolute.
std::string checked_flag(std::string_view flag, std::string_view server,
                         const std::vector<std::string_view>& reserved) {
  const auto parts = cut(flag.substr(std::min(flag.find_first_not_of('-'), flag.size())), "=");
  const auto name = parts.before;
  if (name.empty() || contains(name, " ")) {
    throw Error{fmt::format("\"{}\" is not {} {} flag", flag,
                            is_one_of(server, {"API server", "etcd"}) ? "an" : "a", server),
                "write it like --name=value"};
  }
  if (std::ranges::count(reserved, name) > 0) {
    throw Error{fmt::format("Slipway needs to set the {}'s --{} itself", server, name),
                "leave that flag out"};
  }
  const bool takes_path = name != "runtime-config" && (name.ends_with("-file") || name.ends_with("-path") ||
                                                       name.ends_with("-dir") || name.ends_with("config"));
  if (takes_path && !is_one_of(parts.after, {"", "-"})) {
    return fmt::format("--{}={}", name, std::filesystem::absolute(parts.after).string());
  }
  return fmt::format("--{}{}{}", name, parts.found ? "=" : "", parts.after);
}

bool asks_for_nodes(const Options& options) {
  return options.node || !options.nodes.empty();
}

/// All that takes no file to check.
Record checked_record(const Options& options) {
  Record record{.provider = options.kcp ? ApiProvider::kcp : ApiProvider::kubernetes,
                .peer_network = options.network,
                .controllers = options.kcp ? Controllers::none : options.controllers,
                .feature_gates = checked_gates(options.feature_gates),
                .context = options.context};
  std::vector<std::string_view> reserved{"secure-port",    "bind-address",  "etcd-servers",
                                         "client-ca-file", "tls-cert-file", "tls-private-key-file"};
  if (asks_for_nodes(options)) {
    reserved.insert(reserved.end(),
                    {"service-cluster-ip-range", "egress-selector-config-file", "endpoint-reconciler-type"});
  }
  for (const auto& flag : options.apiserver_args)
    record.apiserver_args.push_back(checked_flag(flag, "API server", reserved));
  for (const auto& flag : options.controller_manager_args) {
    record.controller_manager_args.push_back(
        checked_flag(flag, "controller manager", {"kubeconfig", "allocate-node-cidrs"}));
  }
  for (const auto& flag : options.scheduler_args)
    record.scheduler_args.push_back(checked_flag(flag, "scheduler", {"kubeconfig"}));
  for (const auto& flag : options.etcd_args) {
    record.etcd_args.push_back(
        checked_flag(flag, "etcd",
                     {"advertise-client-urls", "config-file", "data-dir", "enable-grpc-gateway",
                      "initial-advertise-peer-urls", "initial-cluster", "listen-client-urls",
                      "listen-metrics-urls", "listen-peer-urls", "name", "wal-dir"}));
  }
  return record;
}

bool chooses_addresses(const Options& options) {
  return options.ip_family != IpFamily::automatic || !options.pod_range.empty() ||
         !options.service_range.empty();
}

void require_servers_for(const Options& options) {
  const auto require_node = [&](bool is_asked, std::string_view what) {
    if (is_asked && !asks_for_nodes(options))
      throw Error{fmt::format("only a cluster with nodes has {}", what), hint_for(Cause::images_need_node)};
  };
  require_node(!options.mounts.empty(), "mounts");
  require_node(chooses_addresses(options), "an IP family and ranges to choose");
  require_node(!options.scheduler_args.empty(), "a scheduler");
  require_node(options.api != ApiEndpoint{}, "an address, a port and names to choose for its API server");
  require_node(options.system != SystemOptions{},
               "kube-proxy, mirrors, search domains, volumes and the servers' pods");
  if (!options.controller_manager_args.empty() && !asks_for_nodes(options) &&
      (options.kcp || options.controllers == Controllers::none)) {
    throw Error{"this cluster has no controller manager", "leave out the flags for one"};
  }
}

/// The options' nodes may add to the snapshot's. Mounts and ports belong to a host, and are in no snapshot.
std::vector<NodeRecord> fit_nodes(std::vector<NodeRecord> stored, Options& options) {
  if (options.nodes.size() > 1 && options.nodes.size() < stored.size()) {
    throw Error{fmt::format("the snapshot \"{}\" has {}", options.snapshot, count_of(stored.size(), "node")),
                "ask for at least as many, or leave the number out"};
  }
  const auto common = std::min(stored.size(), options.nodes.size());
  for (std::size_t index = 0; index < common; ++index) {
    auto& node = stored[index];
    const auto& asked = options.nodes[index];
    const auto agree_on = [&](auto field) { return (asked.*field).empty() || asked.*field == node.*field; };
    if (!agree_on(&NodeOptions::name) || !agree_on(&NodeOptions::labels) || !agree_on(&NodeOptions::taints)) {
      throw Error{fmt::format("the snapshot \"{}\" settles the name, labels and taints of the node {}",
                              options.snapshot, node.name),
                  "leave them out"};
    }
    if (!asked.kubelet.empty()) node.kubelet = asked.kubelet;
    if (!asked.kubelet_args.empty()) node.kubelet_args = asked.kubelet_args;
    node.mounts = resolved_mounts(asked.mounts);
    node.ports = asked.ports;
  }
  options.nodes.erase(options.nodes.begin(), options.nodes.begin() + static_cast<std::ptrdiff_t>(common));
  return stored;
}

/// Also settles "latest" in the options.
std::optional<components::Version> chosen_kubernetes(Options& options) {
  const auto version = components::choose_kubernetes(options.kubernetes_version, options.start.progress,
                                                     Deadline{options.start.stop});
  if (version) options.kubernetes_version = version->to_string();
  return version;
}

/// Takes those of the options' nodes that are the snapshot's, and gives them to `nodes`.
Origin fit_to_snapshot(Options& options, std::vector<NodeRecord>& nodes) {
  const SnapshotFile snapshot{Snapshot{options.snapshot}};
  const auto& summary = snapshot.summary();
  const auto refuse = [&](std::string_view what, std::string hint) {
    throw Error{fmt::format("the snapshot \"{}\" is of {}", options.snapshot, what), std::move(hint)};
  };
  const auto release = components::parse_kubernetes_version(summary.kubernetes_version).value().any_patch();
  if (options.kcp) refuse("Kubernetes", hint_for(Cause::kcp_with_snapshot));
  if (asks_for_nodes(options) && !summary.node) {
    refuse("a cluster without a node, whose Services have other addresses",
           hint_for(Cause::snapshot_has_no_node));
  }
  if (options.kubernetes_version.empty()) options.kubernetes_version = release.to_string();
  if (chosen_kubernetes(options)->any_patch() != release) {
    refuse("Kubernetes " + release.to_string(), hint_for(Cause::version_is_settled));
  }
  if (const auto& plane = snapshot.data_plane()) {
    if (chooses_addresses(options) && Network::choose(options) != plane->network) {
      refuse("a cluster with other addresses", "leave out the IP family and the ranges");
    }
    plane->network.put_into(options);
    // The snapshot has objects that rest on these two.
    options.system.server_pods |= plane->system.server_pods;
    options.system.late_binding |= plane->system.late_binding;
    nodes = fit_nodes(plane->nodes, options);
  }
  options.node = summary.node;
  options.feature_gates.insert(options.feature_gates.begin(), summary.feature_gates);
  return {Origin::Kind::snapshot, Snapshot{options.snapshot}.file(), snapshot.digest()};
}

DataPlaneRecord plan_data_plane(const Options& options, std::vector<NodeRecord> nodes) {
  DataPlaneRecord plane{.network = Network::choose(options),
                        .nodes = std::move(nodes),
                        .mounts = resolved_mounts(options.mounts),
                        .api = options.api,
                        .system = options.system};
  for (const auto& each : options.nodes)
    plane.nodes.push_back(NodeRecord::beside(plane.nodes, each, plane.network.capacity()));
  if (plane.nodes.empty()) plane.nodes.push_back(NodeRecord::beside({}, {}, 1));
  return plane;
}

/// A node starts without it, and says so.
void add_outbound_program(Record& record, const components::Toolbox& toolbox, const Deadline& deadline) try {
  record.components["slirp4netns"] = toolbox.require("slirp4netns", deadline);
} catch (const Error&) {  // NOLINT(bugprone-empty-catch)
}

void add_controllers(Record& record, const components::Toolbox& toolbox, const Progress& progress,
                     const Deadline& deadline) {
  constexpr auto program = "kube-controller-manager";
  if (record.controllers == Controllers::none) return;
  const bool were_asked_for = record.controllers != Controllers::automatic;
  try {
    record.components.emplace(program, toolbox.require(program, deadline));
    if (!were_asked_for) record.controllers = Controllers::core;
  } catch (Error& error) {
    if (were_asked_for || !record.controller_manager_args.empty()) {
      error.add_context(fmt::format("cannot run the controllers \"{}\"", to_string(record.controllers)));
      throw;
    }
    record.controllers = Controllers::none;
    progress.notice(fmt::format("running without controllers: {}; try: slipway components install {}",
                                cut(error.message(), "\n").before, program));
  }
}

void add_node_programs(Record& record, const components::Toolbox& toolbox, const Deadline& deadline) {
  for (const auto program : node_programs()) {
    record.components.emplace(program, toolbox.require(program, deadline));
  }
  if (record.data_plane->system.server_pods)
    record.components.emplace("busybox", toolbox.require("busybox", deadline));
  // That kubelet is to insist on asking the runtime for its cgroup driver.
  if (const auto& runtime = record.component("containerd").version;
      record.component("kubelet").version >= components::Version{1, 38} && runtime.major < 2) {
    throw Error{
        fmt::format("Kubernetes 1.38 and later need containerd 2, and this is {}", runtime.to_string()),
        "see why it cannot be had with: slipway components install containerd"};
  }
  require_node_policies(record);
  add_outbound_program(record, toolbox, deadline);
}

}  // namespace

SnapshotFile open_snapshot_of(const Origin& origin) {
  SnapshotFile snapshot{Snapshot{origin.snapshot}};
  if (snapshot.digest() == origin.snapshot_digest) return snapshot;
  throw Error{origin.snapshot.string() + " has been replaced meanwhile", "start the cluster again"};
}

void check_options(const Options& options) {
  const bool has_nodes = asks_for_nodes(options);
  if (options.kcp && (has_nodes || !options.kubernetes_version.empty())) {
    throw Error{has_nodes ? "kcp has no nodes" : "kcp has a Kubernetes version of its own",
                has_nodes ? hint_for(Cause::kcp_with_node) : hint_for(Cause::version_is_settled)};
  }
  checked_record(options);
  if (options.snapshot.empty()) require_servers_for(options);
  Network::choose(options);
  std::ranges::for_each(options.nodes, check_node_options);
  std::ranges::for_each(options.mounts, check_mount);
  check_api_endpoint(options.api);
  check_system_options(options.system);
  if (!options.network.empty()) check_name(options.network, "network");
}

bool has_node(const Options& options) {
  return asks_for_nodes(options) ||
         (!options.snapshot.empty() && SnapshotFile{Snapshot{options.snapshot}}.summary().node);
}

void mend_components(const Options& options) {
  const components::Toolbox toolbox{{}, options.start.progress};
  const Deadline deadline{options.start.stop};
  toolbox.mend("etcd", deadline);
  if (has_node(options)) toolbox.mend("containerd", deadline);
}

Resolution resolve(Options options) {
  std::vector<NodeRecord> nodes;
  const auto origin = options.snapshot.empty() ? Origin{Origin::Kind::seed} : fit_to_snapshot(options, nodes);
  check_options(options);
  require_servers_for(options);
  auto record = checked_record(options);
  if (asks_for_nodes(options)) {
    record.data_plane = plan_data_plane(options, std::move(nodes));
    record.service_range = join(to_strings(record.data_plane->network.service_ranges), ",");
    record.controllers = Controllers::all;
  }

  const components::Toolbox toolbox{chosen_kubernetes(options), options.start.progress};
  const Deadline deadline{options.start.stop};
  // No one should wait for downloads only to learn that they are of no use.
  const auto is_there = [&](std::string_view program) { return toolbox.find(program, deadline).has_value(); };
  if (record.has_nodes() && !std::ranges::all_of(node_programs(), is_there)) require_fit_host();

  for (const std::string& program : {record.api_server(), std::string{"etcd"}}) {
    record.components[program] = toolbox.require(program, deadline);
  }
  record.has_nodes() ? add_node_programs(record, toolbox, deadline)
                     : add_controllers(record, toolbox, options.start.progress, deadline);
  return {std::move(record), origin};
}

void recover_components(Record& record, const StartOptions& options) {
  const components::Toolbox toolbox{record.kubernetes(), options.progress};
  const Deadline deadline{options.stop};
  record.components.erase("slirp4netns");
  for (auto& [program, component] : record.components) component = toolbox.recover(component, deadline);
  if (record.has_nodes()) add_outbound_program(record, toolbox, deadline);
}

}  // namespace slipway::cluster
