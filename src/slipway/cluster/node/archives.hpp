#pragma once

#include <functional>

#include "slipway/cluster/etcd/snapshot_file.hpp"
#include "slipway/cluster/state/directory.hpp"
#include "slipway/sandbox/sandbox.hpp"

// The files of a cluster's nodes and registry, on their way into a snapshot and out of it. They belong to
// many users, so tar runs in a sandbox. All of it throws `Error`.
namespace slipway::cluster {

/// Adds them to `content`. The nodes stand still from before `read_objects` until their files are copied, so
/// a database finds its files as after a power cut.
void capture_nodes(const Directory& directory, DataPlaneRecord plane,
                   const std::function<void()>& read_objects, SnapshotFile::Content& content,
                   const Deadline& deadline);

/// Before the registry is announced.
void restore_registry(const SnapshotFile& snapshot, const Directory& directory, const sandbox::Sandbox& hub,
                      const Deadline& deadline);

/// Writes nothing below `mounts`. Returns false if the snapshot has no files for that node.
bool restore_node(const SnapshotFile& snapshot, const NodeRecord& node, const sandbox::Sandbox& sandbox,
                  const std::vector<Path>& mounts, const Deadline& deadline);

}  // namespace slipway::cluster
