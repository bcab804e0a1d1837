#pragma once

#include <list>

#include "slipway/cluster/state/record.hpp"
#include "slipway/controller/follower.hpp"

namespace slipway::cluster {

/// Has the API server refuse to resize a pod in place, which crashes a kubelet that has no cgroups. It keeps
/// an admission policy and its binding in the cluster for as long as it lives, and makes them again if they
/// are deleted.
class ResizeGuard {
 public:
  /// `client` must outlive this object.
  ResizeGuard(kube::Client& client, const Progress& progress);

 private:
  std::list<controller::Follower> followers_;
};

/// Throws `Error` if a node with these flags and gates could not be guarded.
void require_guarded_resizing(const Record& record);

}  // namespace slipway::cluster
