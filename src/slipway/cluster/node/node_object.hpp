#pragma once

#include "slipway/cluster/state/record.hpp"
#include "slipway/kube/client.hpp"

namespace slipway::cluster {

/// A node as the API server has it. Calls throw `Error`.
class NodeObject {
 public:
  /// Both must outlive this object.
  NodeObject(kube::Client& client, const NodeRecord& record) : client_{client}, record_{record} {}

  /// Waits for the kubelet to register it. If that is the first time, adds what a kubelet may not or does not
  /// say: the labels, the pod ranges, and as its disk's size that of `directory`.
  void complete(const Network& network, const Path& directory, const Deadline& deadline) const;
  /// Returns when it is ready and takes pods. The taints that say otherwise are removed here, a second before
  /// the controllers would. Throws `TimedOut` with its condition.
  void await_ready(const Deadline& deadline) const;
  /// A kubelet passes over settings that it does not know. Throws if the user has given one.
  void check_kubelet_settings(const Deadline& deadline) const;

  /// Before the kubelet starts again: takes back the last run's word that the node and its pods are ready.
  void mark_restarted(const Deadline& deadline) const;
  /// Says what the node controller would when its grace period is over. The supervisor knows for certain, so
  /// that period can be long enough for any load.
  void mark_lost(const Deadline& deadline) const;
  /// With its pods.
  void remove(const Deadline& deadline) const;

 private:
  std::string path() const;
  std::vector<Json> pods(const Deadline& deadline) const;
  void mark_pods_not_ready(const JsonObject& cause, const Deadline& deadline) const;

  kube::Client& client_;
  const NodeRecord& record_;
};

}  // namespace slipway::cluster
