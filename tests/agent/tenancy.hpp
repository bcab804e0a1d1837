#pragma once

#include <array>

#include "agent/object_store.hpp"
#include "slipway/base/duration.hpp"

namespace slipway::test {

/// The state of the stand-in for kcp, and what kcp's controllers do to it. Not thread-safe.
///
/// Workspaces of a type with an initializer go to the two shards in turn, and all others to the first.
class Tenancy {
 public:
  Tenancy();

  /// Where each shard answers. One without a URL is not announced, and gets no new workspaces.
  std::array<std::string, 2> urls;
  std::array<ObjectStore, 2> shards{ObjectStore{700}, ObjectStore{900'000}};

  /// The name of the cluster with this name or path, or "".
  std::string resolve(const std::string& cluster) const;
  ObjectStore& store_of(const std::string& cluster);
  /// Null if there is none.
  Json type_of(const std::string& initializer) const;

  /// Takes every object one step further, so clients see each state in between.
  void step();

  static ObjectStore::Key logical_cluster(const std::string& cluster) {
    return {cluster, "logicalclusters", "", "cluster"};
  }
  /// The key of the label by which a LogicalCluster is visible in an initializer's virtual workspace.
  static std::string label_for(const std::string& initializer);

 private:
  void add_cluster(const std::string& name, const std::string& path, const Json& workspace);
  void add_initializers(const Json& type_ref, const std::string& home, std::vector<std::string>& names) const;
  void step_type(Json& type) const;
  void step_workspace(Json& workspace);
  void step_crd(Json& crd);

  StringMap names_by_path_;
  std::map<std::string, std::size_t> shard_by_name_;
  std::size_t scheduled_ = 0;
  std::map<std::string, Clock::time_point> crds_seen_;
};

}  // namespace slipway::test
