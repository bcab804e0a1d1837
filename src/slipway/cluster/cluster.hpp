#pragma once

#include <memory>
#include <optional>
#include <string>

#include "slipway/cluster/named_cluster.hpp"
#include "slipway/cluster/node/access.hpp"
#include "slipway/cluster/request.hpp"
#include "slipway/cluster/state/record.hpp"

namespace slipway::cluster {

/// `slipway run` tells its command here which cluster it has made.
constexpr auto enclosing_cluster_variable = "SLIPWAY_CLUSTER_DIR";

/// Any cluster of Slipway's: named or throwaway, this process's own or another's. `ControlPlane`,
/// `NamedCluster` and the test kit's `Environment` wrap it, and their headers say more of each function.
/// Calls throw `Error`.
class Cluster : public kube::Connectable {
 public:
  /// Takes a pool's spare or starts a cluster, and owns it: unless it is kept, it goes with the last copy of
  /// the result. `content` stands for the manifests that the caller will apply, which a pool may have done
  /// already.
  static Cluster create(Request request, const std::string& content = {});
  /// Lets a cluster that was created with a name outlive its owner.
  void keep();

  static Cluster named(const std::string& name);
  /// Also removes what killed commands have left.
  static std::vector<Cluster> all_named(const std::stop_token& stop);
  /// The cluster that a connection leads to, if that is one of Slipway's.
  static std::optional<Cluster> find(const kube::Connection& connection);
  /// That of the `slipway run` inside which this process runs.
  static std::optional<Cluster> enclosing();

  const Directory& directory() const { return directory_; }
  /// "run" for a throwaway cluster.
  std::string name() const;
  Record record() const { return Record::read(directory_.record_file()); }
  /// Never throws.
  ClusterStatus status() const;
  /// For a command that has failed: why the cluster has died, or which of its servers were restarted. Nothing
  /// if all is well with it.
  std::optional<std::string> describe_trouble() const;
  /// For the owner: why it has stopped by itself, if it has. Not thread-safe.
  std::optional<Error> failure();

  /// As an administrator. The first throws if the cluster is not running.
  kube::Connection connection() const override;
  kube::Connection admin() const;
  kube::Connection user(const std::string& name, const std::vector<std::string>& groups) const;
  Path programs(const StartOptions& options) const;

  bool has_node() const { return path_exists(directory_.hub().path) || path_exists(directory_.node(0).path); }
  /// Throws if the cluster has none, or is not running.
  NodeAccess node() const;
  /// Empty without a node.
  std::string registry() const;

  // A throwaway cluster keeps its supervisor while it is stopped, and still goes with its owner.
  bool start(const StartOptions& options) const;
  bool stop(const StopOptions& options) const;
  void remove(const Progress& progress, const std::stop_token& stop) const;

 private:
  struct Ownership;

  explicit Cluster(Directory directory) : directory_{std::move(directory)} {}

  bool is_stopped() const;

  Directory directory_;
  std::shared_ptr<Ownership> ownership_;
};

}  // namespace slipway::cluster
