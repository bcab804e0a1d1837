#pragma once

#include <functional>
#include <string>

#include "slipway/base/fs/files.hpp"
#include "slipway/cluster/control_plane.hpp"
#include "slipway/cluster/named_cluster.hpp"

namespace slipway::cluster {

/// What a caller is going to put into a new cluster.
struct Preparation {
  /// Stands for the manifests, so that a pool which has applied them can be found.
  std::string content;
  /// Gets a named cluster, and where its files are for now. If it throws, the cluster is not kept.
  std::function<void(const kube::Connection&, const Path&)> before_keeping;

  ControlPlane start(const Options& options) const { return {options, *this}; }
  NamedCluster create(const std::string& name, const Options& options) const {
    return NamedCluster::create(name, options, *this);
  }
};

}  // namespace slipway::cluster
