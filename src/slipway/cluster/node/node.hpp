#pragma once

#include <optional>

#include "slipway/cluster/network/gateway.hpp"
#include "slipway/cluster/node/controllers.hpp"
#include "slipway/cluster/node/images/keeper.hpp"
#include "slipway/cluster/node/resize_guard.hpp"
#include "slipway/cluster/servers/group.hpp"
#include "slipway/cluster/servers/held_program.hpp"

namespace slipway::cluster {

/// A supervisor's node. The first functions are the steps of its start, in their order. Its processes join
/// `servers`, and this object must go before they do.
///
/// What runs containers lives wholly in the sandbox. The control plane only joins its network, and so keeps
/// reading the user's files as the user.
class Node {
 public:
  /// Takes the ports and notes them in `spec`, and makes the sandbox. One that `is_new` has not run in this
  /// directory before.
  Node(bool is_new, Spec& spec, ServerGroup& servers, const HeldProgram& slipway, const Deadline& deadline);

  /// For `Command::prepare`.
  std::function<bool()> joining_network() const;
  /// As an administrator.
  kube::Client& client() { return *client_; }

  /// containerd, the registry and the way out. Returns when the image that every pod needs is there.
  void start_runtime(const Progress& progress, const Deadline& deadline);
  /// The kubelet, the scheduler, CoreDNS and kube-proxy, each as early as it can start without a failed try.
  void start_agents(const Deadline& deadline);
  /// Returns when a pod can be created and run.
  void await_ready(const Progress& progress, const Deadline& deadline);

  /// Before a stop: kills the kubelet, and lets the pods shut down. Any thread may call it.
  void shut_down_pods(const Deadline& grace);

 private:
  void launch(const std::string& program);
  void await_answer(const kube::Call& call, const std::string& program, const Deadline& deadline);
  void await_port(const std::string& program, const std::string& address, int port, const Deadline& deadline);

  Directory directory_;
  const Spec& spec_;
  ServerGroup& servers_;
  const bool is_new_;
  /// Its objects tell of an earlier run.
  const bool has_past_ = !is_new_ || !spec_.snapshot.empty();
  const sandbox::IdMap ids_ = sandbox::IdMap::for_this_user();
  sandbox::Sandbox sandbox_;
  std::optional<Gateway> gateway_;
  std::optional<kube::Client> client_;
  std::optional<ResizeGuard> resize_guard_;
  std::optional<NodeControllers> controllers_;
  std::optional<ImageKeeper> images_;
};

}  // namespace slipway::cluster
