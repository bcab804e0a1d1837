#pragma once

#include <optional>

#include "slipway/cluster/network/gateway.hpp"
#include "slipway/cluster/node/access.hpp"
#include "slipway/cluster/node/controllers.hpp"
#include "slipway/cluster/node/images/keeper.hpp"
#include "slipway/cluster/node/metrics/service.hpp"
#include "slipway/cluster/node/policies.hpp"
#include "slipway/cluster/resolution.hpp"
#include "slipway/cluster/servers/held_program.hpp"
#include "slipway/cluster/servers/steps.hpp"
#include "slipway/cluster/startup_probe.hpp"
#include "slipway/sandbox/cgroup/delegation.hpp"

namespace slipway::cluster {

/// A supervisor's node. Its processes join `servers`, and this object must go before they do.
///
/// What runs containers lives wholly in the sandbox. The control plane only joins its network, and so keeps
/// reading the user's files as the user.
class Node {
 public:
  /// Takes the ports, and notes them and the owner of its files in the records. All the references must
  /// outlive this object. Without `cgroups`, its pods have no limits.
  Node(Record& cluster, NodeRecord& record, const Origin& origin, ServerGroup& servers,
       const HeldProgram& slipway, const sandbox::Delegation* cgroups);

  /// They follow the control plane's steps "data" and "api-server". The API server needs "sandbox", and
  /// "node" ends when a pod can be created and run.
  std::vector<Step> steps(const Progress& progress);

  // These need the step "sandbox".
  /// For `Command::prepare`.
  std::function<bool()> joining_network() const;
  /// As an administrator.
  kube::Client& client() { return *client_; }
  void await_api_server(StartupProbe probe, const Deadline& deadline);

  /// Null until the node runs.
  ImageKeeper* images() { return images_ ? &*images_ : nullptr; }

  /// Before a stop: kills the kubelet, and lets the pods shut down. Any thread may call it.
  void shut_down_pods(const Deadline& grace);

 private:
  using Action = std::function<void(const Deadline&)>;

  std::vector<Step> runtime_steps(const Progress& progress);
  std::vector<Step> agent_steps();
  std::vector<Step> readiness_steps(const Progress& progress);

  Action launching(std::string program);
  Action awaiting_port(std::string address, int port) const;
  Action awaiting_answer(std::string path);

  void make_sandbox(const Deadline& deadline);
  void load_pause_image(const Deadline& deadline) const;
  void recall_past(const Deadline& deadline);
  void write_objects(const Progress& progress, const Deadline& deadline);
  void start_controllers();
  void offer_metrics(const Progress& progress, const Deadline& deadline);

  Directory directory_;
  const Record& cluster_;
  const NodeRecord& record_;
  ServerGroup& servers_;
  const HeldProgram& slipway_;
  const sandbox::Delegation* cgroups_;
  /// It has not run in this directory before.
  const bool is_new_;
  /// Its objects tell of an earlier run.
  const bool has_past_;
  const sandbox::IdMap ids_ = sandbox::IdMap::for_this_user();
  net::ReservedPort api_port_;
  net::ReservedPort registry_port_;
  sandbox::Sandbox sandbox_;
  std::optional<Gateway> gateway_;
  std::optional<kube::Client> client_;
  std::optional<NodeAccess> access_;
  std::optional<MetricsService> metrics_;
  std::optional<NodePolicies> policies_;
  std::optional<NodeControllers> controllers_;
  std::optional<ImageKeeper> images_;
};

}  // namespace slipway::cluster
