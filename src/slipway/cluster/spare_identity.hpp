#pragma once

#include <string>

#include "slipway/cluster/resolution.hpp"

namespace slipway::cluster {

/// Stands for all that would shape a cluster which this process started now: its record and snapshot, the
/// files of its programs, the content of the files that its flags name and of those that they name in turn,
/// the variables that the servers heed, the network namespace, and `content`, which stands for its manifests.
std::string spare_identity(const Resolution& cluster, const std::string& content);

/// Throws `Error` if such a cluster would leave traces outside its directory before anyone has asked for it.
void require_fit_for_spares(const Record& record);

}  // namespace slipway::cluster
