#include "slipway/cli/cluster/environment_flags.hpp"

#include <algorithm>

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

void EnvironmentFlags::add_cluster_flags(Subcommand command) {
  add_kubernetes_version_flag(command, cluster_.kubernetes_version);
  command.flag("--node", cluster_.node, "Also run a node, with pods, Services and a registry");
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
      "A slipway.yaml; flags go on top of it");
  command.option(
      "--addon", "ADDON", [this](const std::string& name) { addons_.push_back(name); },
      "A shipped addon to enable; repeatable");
  command.option(
      "--diagnostics", "DIR", [this](const std::string& path) { diagnostics_ = not_empty(path); },
      "Where to write diagnostics after a failure");
}

testkit::Blueprint EnvironmentFlags::blueprint(const Context& context) const {
  auto blueprint = config_.empty() ? testkit::Blueprint{} : testkit::Blueprint::read(config_);
  blueprint.use_kubeconfig = blueprint.use_kubeconfig.value_or(false);
  auto& options = blueprint.cluster;
  options.node = options.node || cluster_.node;
  options.kcp = options.kcp || cluster_.kcp;
  if (!cluster_.kubernetes_version.empty()) options.kubernetes_version = cluster_.kubernetes_version;
  if (!cluster_.snapshot.empty()) options.snapshot = cluster_.snapshot;
  options.controllers = controllers_.value_or(options.controllers);
  append(options.apiserver_args, cluster_.apiserver_args);
  append(options.feature_gates, cluster_.feature_gates);
  options.start = attached(cluster_.start, context);
  if (*blueprint.use_kubeconfig &&
      (options.node || options.kcp || controllers_ || !options.kubernetes_version.empty() ||
       !options.apiserver_args.empty() || !options.feature_gates.empty())) {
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
  for (const auto& name : addons_) {
    if (std::ranges::count(blueprint.declared_addons, name, &testkit::AddonDefinition::name) == 0) {
      blueprint.declared_addons.push_back({.name = name});
    }
  }
  blueprint.diagnostics = diagnostics_;
  return blueprint;
}

}  // namespace slipway::cli
