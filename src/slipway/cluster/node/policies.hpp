#pragma once

#include <list>

#include "slipway/cluster/state/record.hpp"
#include "slipway/controller/follower.hpp"

namespace slipway::cluster {

/// An admission policy, or its binding.
struct PolicyObject {
  kube::Resource resource;
  Json object;
  /// A stored cluster may have it all the same, from a run without cgroups.
  bool is_wanted = true;
};

std::vector<PolicyObject> node_policy_objects(bool has_cgroups);

/// Has the API server say at once what a node cannot do. It refuses a pod that could never start. Without
/// cgroups it also warns of limits, and refuses to resize a pod in place, which would crash the kubelet.
///
/// The admission policies for that stay in the cluster for as long as this object lives, and are made again
/// if they are deleted.
class NodePolicies {
 public:
  /// `client` must outlive this object.
  NodePolicies(kube::Client& client, bool has_cgroups, const Progress& progress);

  /// The API server looks for new policies once a second, which is why a seed holds them. For a cluster that
  /// has no webhooks yet.
  void await_effect(const Deadline& deadline) const;

 private:
  void keep(const PolicyObject& policy);

  kube::Client& client_;
  bool has_cgroups_;
  Progress progress_;
  std::list<controller::Follower> followers_;
};

/// Throws `Error` if a node with these flags and gates could not have its policies.
void require_node_policies(const Record& record);

}  // namespace slipway::cluster
