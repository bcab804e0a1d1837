#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "slipway/base/error.hpp"
#include "slipway/cluster/options.hpp"
#include "slipway/kube/connection.hpp"

namespace slipway::cluster {

/// A real etcd and API server, and a node if the options ask for one, for the life of this object. However
/// the process ends, SIGKILL included, the servers and their files go with it.
class ControlPlane : public kube::Connectable {
 public:
  /// Takes a pool's spare, or installs the programs that are missing and returns when the cluster is ready.
  /// Throws `Cancelled`, or an `Error` that ends with the failed server's log.
  explicit ControlPlane(const Options& options = {});
  ControlPlane(ControlPlane&&) noexcept;
  ControlPlane& operator=(ControlPlane&&) noexcept;
  ~ControlPlane() override;

  /// As an administrator.
  kube::Connection connection() const override;
  const std::filesystem::path& kubeconfig() const;

  /// Where its files and logs are.
  std::filesystem::path directory() const;
  /// The node's, as "localhost:PORT". Empty without a node.
  std::string registry() const;
  /// A directory with this cluster's etcd, kube-apiserver and matching kubectl, which is installed if it is
  /// missing. It is what `KUBEBUILDER_ASSETS` should name.
  std::filesystem::path programs(const StartOptions& options = {}) const;

  /// Why the cluster has stopped by itself, if it has. Not thread-safe.
  std::optional<Error> failure();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace slipway::cluster
