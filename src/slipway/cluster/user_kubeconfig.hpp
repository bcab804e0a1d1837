#pragma once

#include "slipway/cluster/cluster.hpp"

// A named cluster's entries in the user's own kubeconfig. The cluster notes which files have them.
namespace slipway::cluster {

/// Makes the cluster the current context, and returns the file: `chosen`, or else the one that kubectl would
/// edit. Throws `Error`.
Path use_cluster(const Cluster& cluster, const Progress& progress, const std::stop_token& stop,
                 const Path& chosen = {});

/// Takes the entries out of those files. A failure is a warning.
void withdraw_from_kubeconfigs(const Directory& directory, const Progress& progress,
                               const std::stop_token& stop);

/// After a start: says so if they lead to a port that the cluster no longer has.
void report_outdated_kubeconfigs(const Cluster& cluster, const Progress& progress);

/// Where the pods on a cluster's network reach it. Throws `Error` if it is on none.
std::string internal_url(const Record& record);

}  // namespace slipway::cluster
