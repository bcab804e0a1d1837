#pragma once

#include <optional>

#include "slipway/cluster/network/dns.hpp"
#include "slipway/cluster/network/host_ports.hpp"
#include "slipway/cluster/node/heartbeats.hpp"
#include "slipway/cluster/node/images/keeper.hpp"
#include "slipway/cluster/node/metrics/service.hpp"
#include "slipway/cluster/node/node_set.hpp"
#include "slipway/cluster/node/policies.hpp"
#include "slipway/cluster/node/server_pods.hpp"
#include "slipway/cluster/startup_probe.hpp"

namespace slipway::cluster {

/// All that nodes add to a supervisor's cluster: the hub, the nodes, and what a cloud would do for them. The
/// hub's processes join `servers`, and this object must go before they do.
///
/// What runs containers lives wholly in the nodes. The control plane only joins the hub's network, and so
/// keeps reading the user's files as the user.
class DataPlane {
 public:
  /// Takes the host's ports, and notes them and the owner of its files in the record. All the references must
  /// outlive this object. Without `cgroups`, pods have no limits.
  DataPlane(Record& record, Origin origin, ServerGroup& servers, const HeldProgram& slipway,
            const sandbox::Delegation* cgroups, NodeSet::Save save);

  /// They follow the control plane's steps "data" and "api-server". The API server needs "hub", and
  /// "data-plane" ends when a pod can be created and run on every node.
  std::vector<Step> steps(const Progress& progress);
  const std::string& node_timings() const { return node_timings_; }

  // These need the step "hub".
  /// For `Command::prepare`.
  std::function<bool()> joining_network() const;
  const NodeContext& node_context() const { return *context_; }
  void await_api_server(StartupProbe probe, const Deadline& deadline);
  std::vector<ServerRestarts> restarts() const {
    return nodes_ ? nodes_->restarts() : std::vector<ServerRestarts>{};
  }

  // These need all steps, and any thread may call them.
  /// Answers a request about nodes, images or ports.
  Message answer(const Message& request, const Deadline& deadline);
  /// Before a stop: halts the kubelets, and lets the pods shut down.
  void shut_down_pods(const Deadline& grace);

 private:
  using Action = std::function<void(const Deadline&)>;

  std::vector<Step> hub_steps(const Progress& progress);
  std::vector<Step> api_steps(const Progress& progress);

  Action awaiting(net::SocketAddress place) const;
  Action awaiting_answer(std::string path);
  Progress log_named(const std::string& name);

  void make_hub(const Deadline& deadline);
  void write_objects(const Progress& progress, const Deadline& deadline);
  void start_controllers();
  void offer_metrics(const Progress& progress, const Deadline& deadline);
  void relay_to_runtime(const Fd& client);

  /// A pool's cluster gets another path with its name, so this one leads through a descriptor.
  const Fd anchor_;
  const Directory directory_;
  const Origin origin_;
  /// Its objects tell of an earlier run.
  const bool has_past_;
  const sandbox::IdMap ids_ = sandbox::IdMap::for_this_user();
  std::vector<std::vector<Fd>> published_;
  std::vector<Fd> api_ports_;
  Fd registry_port_;
  /// A copy, which no thread changes.
  const Record record_;
  const Network& network_ = record_.data_plane->network;
  ServerGroup& servers_;
  const HeldProgram& slipway_;
  const sandbox::Delegation* cgroups_;
  const NodeSet::Save save_;
  bool has_outbound_ = false;
  std::string node_timings_;

  std::optional<Hub> hub_;
  net::Forwarder forwarder_;
  std::optional<Gateway> gateway_;
  std::optional<kube::Client> client_;
  std::optional<ClusterDns> dns_;
  std::optional<MetricsService> metrics_;
  std::unique_ptr<net::HttpServer> server_health_;
  std::optional<NodePolicies> policies_;
  std::optional<PodFirewall> firewall_;
  ImageSupply supply_{directory_, record_};
  std::optional<NodeContext> context_;
  std::optional<NodeSet> nodes_;
  std::optional<net::Acceptor> runtime_relay_;
  std::optional<VolumeProvisioner> volumes_;
  std::optional<LoadBalancers> load_balancers_;
  std::optional<HeartbeatWatch> heartbeats_;
  std::optional<ImageKeeper> images_;
};

}  // namespace slipway::cluster
