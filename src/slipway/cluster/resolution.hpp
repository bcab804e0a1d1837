#pragma once

#include "slipway/cluster/etcd/snapshot_file.hpp"
#include "slipway/cluster/options.hpp"
#include "slipway/cluster/state/record.hpp"

// From what a user asks for to a cluster's `Record`. All of it throws `Error`.
namespace slipway::cluster {

/// What etcd holds when a start begins.
struct Origin {
  enum class Kind {
    stored,    ///< What the cluster's last run has left.
    seed,      ///< A copy of the cached seed, if there can be one, and else nothing.
    snapshot,  ///< The objects of `snapshot`.
    nothing,
  };

  Kind kind = Kind::stored;
  Path snapshot;
  std::string snapshot_digest;

  bool is_new() const { return kind != Kind::stored; }
};

/// Throws if the file is no longer the one that was resolved.
SnapshotFile open_snapshot_of(const Origin& origin);

struct Resolution {
  Record record;
  Origin origin;
};

/// Refuses what is malformed or does not go together, without reading any file.
void check_options(const Options& options);

/// Whether such a cluster gets a node, which its snapshot may settle.
bool has_node(const Options& options);

/// Before a new cluster is resolved: replaces those of its programs that are flawed, if better ones can be
/// had.
void mend_components(const Options& options);

/// Checks the options for a new cluster, and finds or installs its programs.
Resolution resolve(Options options);

/// Finds or installs a stored cluster's programs again.
void recover_components(Record& record, const StartOptions& options);

}  // namespace slipway::cluster
