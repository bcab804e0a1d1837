#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "slipway/cluster/options.hpp"
#include "slipway/cluster/restarts.hpp"
#include "slipway/kube/connection.hpp"

namespace slipway::cluster {

struct ClusterStatus {
  enum class State {
    running,
    stopped,
    failed,      ///< etcd or the API server failed for good, or the supervisor died. `start` brings all back.
    unreadable,  ///< Its description is damaged, or of a later release.
  };

  State state = State::stopped;
  /// For the last two states, and for a cluster that still runs on a full disk.
  std::string reason;
  std::string server;
  /// One of these two is empty.
  std::string kubernetes_version;
  std::string kcp_version;
  std::string etcd_version;
  Controllers controllers = Controllers::none;
  /// The node's, as "localhost:PORT". Empty without a node.
  std::string registry;
  /// Of a running cluster.
  std::vector<ServerRestarts> restarts;
  std::size_t nodes = 0;
};

std::string_view to_string(ClusterStatus::State state);

/// A cluster in the state directory, which outlives the process that made it. It keeps its versions, its
/// credentials and every write that it acknowledged. This object is only its name. Calls throw `Error`.
class NamedCluster : public kube::Connectable {
 public:
  /// Takes a pool's spare or starts one, and returns when it is ready. If this fails or is cut short, nothing
  /// is left.
  static NamedCluster create(const std::string& name, const Options& options = {});
  static NamedCluster open(const std::string& name);
  static std::vector<NamedCluster> list(const std::stop_token& stop = {});

  const std::string& name() const { return name_; }
  /// Where its files and logs are.
  std::filesystem::path directory() const;
  std::filesystem::path kubeconfig() const;
  ClusterStatus status() const;
  /// As `ControlPlane::registry`.
  std::string registry() const { return status().registry; }

  /// As an administrator. Throws if the cluster is not running.
  kube::Connection connection() const override;
  /// As a user with a new certificate, and only the rights that RBAC gives the name and groups.
  kube::Connection user(const std::string& name, const std::vector<std::string>& groups = {}) const;
  /// As `ControlPlane::programs`.
  std::filesystem::path programs(const StartOptions& options = {}) const;

  /// On the same port as before if that is free. Returns false if it was running.
  bool start(const StartOptions& options = {}) const;
  /// Lets a node's pods shut down first. Returns false if it was not running.
  bool stop(const StopOptions& options = {}) const;
  /// Stops it at once and removes every file. `stop` ends the wait for another command on this cluster.
  void remove(const Progress& progress = {}, const std::stop_token& stop = {}) const;

 private:
  explicit NamedCluster(std::string name) : name_{std::move(name)} {}

  std::string name_;
};

}  // namespace slipway::cluster
