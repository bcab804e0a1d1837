#include "slipway/cluster/resolution.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/error.hpp"
#include "slipway/base/hints.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/etcd/snapshot_file.hpp"
#include "slipway/cluster/node/config.hpp"
#include "slipway/cluster/node/policies.hpp"
#include "slipway/cluster/state/node_layout.hpp"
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
std::string checked_flag(std::string_view flag, bool node) {
  const auto parts = cut(flag.substr(std::min(flag.find_first_not_of('-'), flag.size())), "=");
  const auto name = parts.before;
  if (name.empty() || contains(name, " ")) {
    throw Error{fmt::format("\"{}\" is not an API server flag", flag), "write it like --name=value"};
  }
  if (is_one_of(name, {"secure-port", "bind-address", "etcd-servers", "client-ca-file", "tls-cert-file",
                       "tls-private-key-file"}) ||
      (node && is_one_of(name, {"service-cluster-ip-range", "egress-selector-config-file",
                                "endpoint-reconciler-type"}))) {
    throw Error{fmt::format("Slipway needs to set the API server's --{} itself", name),
                "leave that flag out"};
  }
  const bool takes_path = name != "runtime-config" && (name.ends_with("-file") || name.ends_with("-path") ||
                                                       name.ends_with("-dir") || name.ends_with("config"));
  if (takes_path && !is_one_of(parts.after, {"", "-"})) {
    return fmt::format("--{}={}", name, std::filesystem::absolute(parts.after).string());
  }
  return fmt::format("--{}{}{}", name, parts.found ? "=" : "", parts.after);
}

/// Also settles "latest" in the options.
std::optional<components::Version> chosen_kubernetes(Options& options) {
  const auto version = components::choose_kubernetes(options.kubernetes_version, options.start.progress,
                                                     Deadline{options.start.stop});
  if (version) options.kubernetes_version = version->to_string();
  return version;
}

Origin fit_to_snapshot(Options& options) {
  const SnapshotFile snapshot{Snapshot{options.snapshot}};
  const auto& summary = snapshot.summary();
  const auto refuse = [&](std::string_view what, std::string hint) {
    throw Error{fmt::format("the snapshot \"{}\" is of {}", options.snapshot, what), std::move(hint)};
  };
  const auto release = components::parse_kubernetes_version(summary.kubernetes_version).value().any_patch();
  if (options.kcp) refuse("Kubernetes", hint_for(Cause::kcp_with_snapshot));
  if (options.node && !summary.node) {
    refuse("a cluster without a node, whose Services have other addresses",
           hint_for(Cause::snapshot_has_no_node));
  }
  if (options.kubernetes_version.empty()) options.kubernetes_version = release.to_string();
  if (chosen_kubernetes(options)->any_patch() != release) {
    refuse("Kubernetes " + release.to_string(), hint_for(Cause::version_is_settled));
  }
  options.node = summary.node;
  options.feature_gates.insert(options.feature_gates.begin(), summary.feature_gates);
  return {Origin::Kind::snapshot, Snapshot{options.snapshot}.file(), snapshot.digest()};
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
    if (were_asked_for) {
      error.add_context(fmt::format("cannot run the controllers \"{}\"", to_string(record.controllers)));
      throw;
    }
    record.controllers = Controllers::none;
    progress.notice(fmt::format("running without controllers: {}; try: slipway components install {}",
                                cut(error.message(), "\n").before, program));
  }
}

void add_node(Record& record, const components::Toolbox& toolbox, const Deadline& deadline) {
  record.nodes.push_back(NodeRecord::first());
  record.controllers = Controllers::all;
  record.service_range = node_layout::service_range;
  for (const auto program : node_programs()) {
    record.components.emplace(program, toolbox.require(program, deadline));
  }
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

void check_options(const Options& options) {
  if (options.kcp && (options.node || !options.kubernetes_version.empty())) {
    throw Error{options.node ? "kcp has no nodes" : "kcp has a Kubernetes version of its own",
                options.node ? hint_for(Cause::kcp_with_node) : hint_for(Cause::version_is_settled)};
  }
  checked_gates(options.feature_gates);
  for (const auto& flag : options.apiserver_args) checked_flag(flag, options.node);
}

bool has_node(const Options& options) {
  return options.node || (!options.snapshot.empty() && Snapshot{options.snapshot}.summary().node);
}

void mend_components(const Options& options) {
  const components::Toolbox toolbox{{}, options.start.progress};
  const Deadline deadline{options.start.stop};
  toolbox.mend("etcd", deadline);
  if (has_node(options)) toolbox.mend("containerd", deadline);
}

Resolution resolve(Options options) {
  const auto origin = options.snapshot.empty() ? Origin{Origin::Kind::seed} : fit_to_snapshot(options);
  check_options(options);
  Record record{.provider = options.kcp ? ApiProvider::kcp : ApiProvider::kubernetes,
                .controllers = options.kcp ? Controllers::none : options.controllers,
                .feature_gates = checked_gates(options.feature_gates)};
  for (const auto& flag : options.apiserver_args) {
    record.apiserver_args.push_back(checked_flag(flag, options.node));
  }

  const components::Toolbox toolbox{chosen_kubernetes(options), options.start.progress};
  const Deadline deadline{options.start.stop};
  // No one should wait for downloads only to learn that they are of no use.
  const auto is_there = [&](std::string_view program) { return toolbox.find(program, deadline).has_value(); };
  if (options.node && !std::ranges::all_of(node_programs(), is_there)) require_fit_host();

  for (const std::string& program : {record.api_server(), std::string{"etcd"}}) {
    record.components[program] = toolbox.require(program, deadline);
  }
  options.node ? add_node(record, toolbox, deadline)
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
