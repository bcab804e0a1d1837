#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "slipway/base/duration.hpp"
#include "slipway/base/progress.hpp"
#include "slipway/cluster/node_options.hpp"

namespace slipway::cluster {

/// Which of kube-controller-manager's controllers run.
enum class Controllers {
  none,  ///< As in envtest.
  core,  ///< Namespace deletion, garbage collection, default service accounts and role aggregation.
  all,
  /// `core`, or `none` with a notice if no controller manager can be had. A cluster has one of the others.
  automatic,
};

std::string_view to_string(Controllers controllers);
/// Throws `Error`.
Controllers parse_controllers(std::string_view text);

/// How a caller takes part in a start.
struct StartOptions {
  /// For the servers; installing components may take longer. By default
  /// `KUBEBUILDER_CONTROLPLANE_START_TIMEOUT`, else two minutes.
  std::optional<Duration> timeout;
  Progress progress;
  std::stop_token stop;
  /// The `slipway` program, which supervises the cluster. By default `SLIPWAY_PROGRAM`, else the installed
  /// one, else that on `PATH`.
  std::filesystem::path program;
};

/// How a caller takes part in a stop.
struct StopOptions {
  /// The most that a node's pods get to shut down. Each gets its own grace period within that. Zero kills
  /// them.
  Duration grace = std::chrono::seconds{30};
  Progress progress;
  /// Ends the wait. A cluster that has been told to stop goes on stopping.
  std::stop_token stop;
};

/// Where the host reaches the API server of a cluster with nodes.
struct ApiEndpoint {
  /// An address of the host to listen on beside 127.0.0.1, or "0.0.0.0" for all.
  std::string address;
  /// Zero takes any that is free.
  int port = 0;
  /// Further names and addresses for its certificate.
  std::vector<std::string> names;

  bool operator==(const ApiEndpoint&) const = default;
};

/// What all nodes of a cluster have in common.
struct SystemOptions {
  /// Fields of a KubeProxyConfiguration, which go on top of Slipway's.
  JsonObject kube_proxy;
  /// For each registry, the URLs to try before it. One on loopback means the host's.
  std::map<std::string, std::vector<std::string>> registry_mirrors;
  /// Domains that pods search after the cluster's own.
  std::vector<std::string> dns_search;
  /// Show each server as a pod in kube-system, which is ready when the server is and has its log.
  bool server_pods = false;
  /// Bind a claim only when a pod needs it, even with one node.
  bool late_binding = false;

  bool operator==(const SystemOptions&) const = default;
};

/// What a new cluster is made of.
struct Options {
  /// Also run a node, and so pods. It needs all controllers, whatever `controllers` says.
  bool node = false;
  /// Run kcp in the API server's place: the program that `KCP_BINARY` names, else its makers' release. It has
  /// its own controllers and its own Kubernetes version. Connections lead to the root workspace.
  bool kcp = false;
  /// "1.33" or "1.33.4". Empty means that of `KUBEBUILDER_ASSETS`, or else Slipway's default.
  std::string kubernetes_version;
  Controllers controllers = Controllers::automatic;
  /// Each "--name=value". One replaces Slipway's own flag of that name.
  std::vector<std::string> apiserver_args;
  /// Each "Name=true", or several with commas.
  std::vector<std::string> feature_gates;
  /// A `Snapshot` to start from. It settles the minor version, the first nodes, their addresses and the first
  /// feature gates.
  std::string snapshot;
  /// As `apiserver_args`.
  std::vector<std::string> controller_manager_args;
  std::vector<std::string> scheduler_args;
  std::vector<std::string> etcd_args;

  /// Run these nodes, whatever `node` says.
  std::vector<NodeOptions> nodes;
  /// For every node, later ones too.
  std::vector<Mount> mounts;
  IpFamily ip_family = IpFamily::automatic;
  /// "10.244.0.0/16", or one range of each family with a comma. The first Service range is the primary one.
  std::string pod_range;
  std::string service_range;
  /// For a named cluster. Pods of the clusters on one network reach each one's API server at
  /// https://NAME.slipway.internal.
  std::string network;
  ApiEndpoint api;
  SystemOptions system;
  /// For a named cluster: what kubeconfigs call it, in place of "slipway-NAME".
  std::string context;

  StartOptions start;
};

}  // namespace slipway::cluster
