#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "slipway/cluster/named_cluster.hpp"

namespace slipway::cluster {

struct SnapshotSummary {
  std::string kubernetes_version;
  bool node = false;
  std::string feature_gates;
  /// RFC 3339.
  std::string created;
  std::size_t objects = 0;
  std::size_t nodes = 0;
};

/// A cluster's API objects, nodes, volumes and loaded images at one moment, without its credentials, in one
/// file. `Options::snapshot` starts clusters from it. This object is only its name. Calls throw `Error`.
class Snapshot {
 public:
  /// A name in the state directory, or with a "/" in it the path of a file.
  explicit Snapshot(std::string name);
  static std::vector<Snapshot> list();

  const std::string& name() const { return name_; }
  const std::filesystem::path& file() const { return file_; }
  /// Checks the whole file.
  SnapshotSummary summary() const;

  /// The cluster is a running one of Slipway's, named or not. Its nodes stand still while their files are
  /// copied. Only with `replace` may the snapshot exist already.
  void take(const kube::Connectable& source, bool replace = false, const std::stop_token& stop = {}) const;
  void remove() const;

 private:
  std::string name_;
  std::filesystem::path file_;
};

}  // namespace slipway::cluster
