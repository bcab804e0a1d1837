#include "slipway/cli/cluster/environment_flags.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/text/text.hpp"
#include "slipway/cli/kind/config/config.hpp"
#include "slipway/cluster/resolution.hpp"
#include "slipway/cluster/timeouts.hpp"

namespace slipway::cli {
namespace {

void append(auto& list, const auto& more) {
  list.insert(list.end(), more.begin(), more.end());
}

void check_combination(const cluster::Options& options, std::optional<cluster::Controllers> controllers) {
  if (controllers && controllers != cluster::Controllers::all && cluster::has_node(options)) {
    throw UsageError{"a node needs all controllers", "leave out --controllers"};
  }
  if (options.kcp && controllers) {
    throw UsageError{"kcp has controllers of its own", "leave out --controllers or --kcp"};
  }
  check_usage([&] { cluster::check_options(options); });
}

}  // namespace

void add_mount_flag(Subcommand command, std::vector<cluster::Mount>& mounts, const std::string& where) {
  command.option(
      "--mount", "HOST:NODE[:ro]",
      [&mounts](const std::string& text) { mounts.push_back(cluster::Mount::parse(text)); },
      fmt::format("Show a directory of the host in {}; repeatable", where));
}

void add_publish_flag(Subcommand command, std::vector<cluster::PublishedPort>& ports,
                      const std::string& where) {
  command.option(
      "--publish", "[ADDRESS:]HOSTPORT:NODEPORT[/udp]",
      [&ports](const std::string& text) { ports.push_back(cluster::PublishedPort::parse(text)); },
      fmt::format("Forward a port of the host to a port of {}; repeatable", where));
}

void EnvironmentFlags::add_node_flags(Subcommand command) {
  command.flag("--node", cluster_.node, "Also run a node, with pods, Services and a registry");
  const auto take_count = [this](const std::string& text) {
    const auto count = parse_integer(text).value_or(0);
    if (count < 1 || count > cluster::most_nodes)
      throw Error{fmt::format("\"{}\" is not a number from 1 to {}", text, cluster::most_nodes)};
    node_count_ = count;
  };
  command.option("--nodes", "N", take_count, "Run this number of nodes");
  add_mount_flag(command, cluster_.mounts, "every node");
  add_publish_flag(command, published_, "the first node");
  command.option(
      "--ip-family", "ipv4|ipv6|dual",
      [this](const std::string& text) { cluster_.ip_family = cluster::parse_ip_family(text); },
      "The addresses of nodes, pods and Services (default ipv4)");
  command.option("--pod-range", "CIDR[,CIDR]", cluster_.pod_range,
                 "The pods' addresses (default 10.244.0.0/16)");
  command.option("--service-range", "CIDR[,CIDR]", cluster_.service_range,
                 "The Services' addresses (default 10.96.0.0/16)");
}

void EnvironmentFlags::add_cluster_flags(Subcommand command) {
  add_kubernetes_version_flag(command, cluster_.kubernetes_version);
  add_node_flags(command);
  command.flag("--kcp", cluster_.kcp, "Run kcp in the API server's place");
  command.option(
      "--from", "SNAPSHOT", [this](const std::string& name) { cluster_.snapshot = not_empty(name); },
      "Start from a snapshot: its name, or a path with a slash");
  command.option(
      "--controllers", "none|core|all",
      [this](const std::string& text) { controllers_ = cluster::parse_controllers(text); },
      "Which controllers run (default core, or all with a node)");
  command.option(
      "--apiserver-arg", "--NAME=VALUE",
      [this](const std::string& flag) { cluster_.apiserver_args.push_back(flag); },
      "An extra flag for the API server; repeatable");
  command.option(
      "--controller-manager-arg", "--NAME=VALUE",
      [this](const std::string& flag) { cluster_.controller_manager_args.push_back(flag); },
      "An extra flag for the controller manager; repeatable");
  command.option(
      "--scheduler-arg", "--NAME=VALUE",
      [this](const std::string& flag) { cluster_.scheduler_args.push_back(flag); },
      "An extra flag for the scheduler; repeatable");
  command.option(
      "--feature-gates", "NAME=BOOL,...",
      [this](const std::string& gates) { cluster_.feature_gates.push_back(gates); },
      "Feature gates for the API server, controllers and kubelet");
}

void EnvironmentFlags::add_to(Subcommand command) {
  add_cluster_flags(command);
  input_.add_to(command, applying_);
  command.flag(
      "--wait", [this](const std::string& text) { applying_.wait = parse_switch(text); },
      "Wait until the manifests' objects are ready");
  add_timeout_flag(command, cluster_.start, "the start, and again for the addons and for the manifests");
}

void EnvironmentFlags::add_extras_to(Subcommand command) {
  command.option(
      "--config", "FILE", [this](const std::string& file) { config_ = not_empty(file); },
      "A slipway.yaml, or a configuration of kind's; flags add to it or override it");
  command.option(
      "--network", "NAME", [this](const std::string& name) { cluster_.network = not_empty(name); },
      "For a cluster that stays: let the pods of this network's clusters reach each other's API servers");
  command.option(
      "--addon", "ADDON", [this](const std::string& name) { addons_.push_back(name); },
      "A shipped addon to enable; repeatable");
  command.option(
      "--diagnostics", "DIR", [this](const std::string& path) { diagnostics_ = not_empty(path); },
      "Where to write diagnostics after a failure");
}

void EnvironmentFlags::lay_over(cluster::Options& options) const {
  options.node = options.node || cluster_.node;
  options.kcp = options.kcp || cluster_.kcp;
  options.controllers = controllers_.value_or(options.controllers);
  if (cluster_.ip_family != cluster::IpFamily::automatic) options.ip_family = cluster_.ip_family;
  using cluster::Options;
  for (const auto text : {&Options::kubernetes_version, &Options::snapshot, &Options::pod_range,
                          &Options::service_range, &Options::network}) {
    if (!(cluster_.*text).empty()) options.*text = cluster_.*text;
  }
  for (const auto list : {&Options::apiserver_args, &Options::feature_gates,
                          &Options::controller_manager_args, &Options::scheduler_args}) {
    append(options.*list, cluster_.*list);
  }
  append(options.mounts, cluster_.mounts);

  if (node_count_ != 0 && node_count_ < options.nodes.size()) {
    throw UsageError{fmt::format("{} lists {}", config_, count_of(options.nodes.size(), "node")),
                     "give --nodes at least that number"};
  }
  options.nodes.resize(std::max(options.nodes.size(), node_count_));
  if (published_.empty()) return;
  if (!cluster::has_node(options)) throw UsageError{"only a node has ports to publish", "add --node"};
  if (options.nodes.empty()) options.nodes.emplace_back();
  append(options.nodes.front().ports, published_);
}

testkit::Blueprint EnvironmentFlags::read_config(const Context& context, const std::string& name) const {
  if (config_.empty()) return {};
  // A pipe can be read only once.
  const auto bytes = read_file(config_, 16 * mebibyte, Deadline{context.interrupts.token()});
  if (!KindConfig::is_in(bytes)) return testkit::Blueprint::parse(bytes, config_);
  const auto config = KindConfig::read(bytes, config_, {name, cluster_.kubernetes_version, !name.empty()});
  config.prepare(context.console.progress());
  return {.cluster = config.options};
}

testkit::Blueprint EnvironmentFlags::blueprint(const Context& context, const std::string& name) const {
  auto blueprint = read_config(context, name);
  blueprint.name = name;
  blueprint.use_kubeconfig = blueprint.use_kubeconfig.value_or(false);
  auto& options = blueprint.cluster;
  lay_over(options);
  options.start = attached(cluster_.start, context);
  if (*blueprint.use_kubeconfig && (options.node || !options.nodes.empty() || !options.network.empty() ||
                                    !options.controller_manager_args.empty() || options.kcp || controllers_ ||
                                    !options.kubernetes_version.empty() || !options.apiserver_args.empty() ||
                                    !options.feature_gates.empty())) {
    throw UsageError{config_ + " asks for an existing cluster",
                     "leave out the flags that describe a new one"};
  }
  check_combination(options, controllers_);

  const auto waits = applying_.wait ? applying_.wait : blueprint.applying.wait;
  blueprint.applying = applying_;
  blueprint.applying.wait = waits;
  blueprint.applying.timeout = options.start.timeout.value_or(cluster::usual_start_timeout);
  blueprint.applying.progress = options.start.progress;
  blueprint.applying.stop = options.start.stop;
  append(blueprint.manifests, input_.sources());
  if (blueprint.manifests.empty() && !(applying_.namespace_name.empty() && applying_.selector.empty())) {
    throw UsageError{"--namespace and --selector are about manifests, and there are none", "add -f or -k"};
  }
  for (const auto& addon : addons_) {
    if (std::ranges::count(blueprint.declared_addons, addon, &testkit::AddonDefinition::name) == 0) {
      blueprint.declared_addons.push_back({.name = addon});
    }
  }
  blueprint.diagnostics = diagnostics_;
  return blueprint;
}

}  // namespace slipway::cli
