#pragma once

#include <optional>

#include "slipway/cluster/servers/sandboxed.hpp"
#include "slipway/controller/follower.hpp"

namespace slipway::cluster {

/// The hub's CoreDNS, which takes its files from the ConfigMap kube-system/coredns. Calls throw `Error`.
class ClusterDns {
 public:
  /// Before the hub starts.
  static void prepare(SandboxSetup& hub);
  /// That of a new cluster.
  static Json config_map();

  /// Starts it with a new cluster's files, so that no edit can keep a cluster from starting. Without outbound
  /// traffic, names outside the cluster fail at once. The references must outlive this object.
  ClusterDns(const Directory& directory, const Record& record, const SandboxSetup& setup,
             const ClusterSandbox& hub, ServerGroup& servers, bool has_outbound);

  /// Once it answers: has it load the ConfigMap's files now, and after each change.
  void follow(kube::Client& client, const Progress& progress);

 private:
  std::string adapted(std::string_view corefile) const;
  void write(StringMap files);

  const SandboxSetup& setup_;
  const ClusterSandbox& hub_;
  const bool has_outbound_;
  const bool has_peers_;
  std::string kubeconfig_;
  StringMap files_;
  std::optional<controller::Follower> follower_;
};

}  // namespace slipway::cluster
