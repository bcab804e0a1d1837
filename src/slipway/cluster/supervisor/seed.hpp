#pragma once

#include "slipway/base/progress.hpp"
#include "slipway/cluster/etcd/client.hpp"
#include "slipway/cluster/state/directory.hpp"
#include "slipway/cluster/state/record.hpp"

namespace slipway::cluster {

/// Gives a new cluster a copy of an etcd directory that an API server has bootstrapped, which saves more than
/// half of a start. The seed for these versions, gates and flags is made and cached first if there is none,
/// or if it is damaged. It holds a node's admission policies, but no namespace and nothing of the cluster
/// that made it.
///
/// Returns false, and the cluster starts empty, if it is a kcp, if `flags_for_seed` rules a seed out, or if
/// the cache cannot be written. Throws `Error` if the servers do not start.
bool plant_seed(const Directory& directory, const Record& record, bool has_cgroups, int lock_fd,
                const Progress& progress, const Deadline& deadline);

/// The same seed for an etcd that runs already. None in place of false.
std::vector<EtcdEntry> seed_entries(const Record& record, const Deadline& deadline);

}  // namespace slipway::cluster
