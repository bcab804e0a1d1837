#pragma once

#include "slipway/base/progress.hpp"
#include "slipway/cluster/state/directory.hpp"
#include "slipway/cluster/state/record.hpp"

namespace slipway::cluster {

/// Gives a new cluster a copy of an etcd directory that an API server has bootstrapped, which saves more than
/// half of a start. The seed for these versions and gates is made and cached first if there is none, or if
/// it is damaged. It holds a node's admission policies, but no namespace and nothing of the cluster that made
/// it.
///
/// Returns false, and the cluster starts empty, if it is a kcp, if it has extra API server flags (any of them
/// may change what is bootstrapped) or if the cache cannot be written. Throws `Error` if the servers do not
/// start.
bool plant_seed(const Directory& directory, const Record& record, bool has_cgroups, int lock_fd,
                const Progress& progress, const Deadline& deadline);

}  // namespace slipway::cluster
