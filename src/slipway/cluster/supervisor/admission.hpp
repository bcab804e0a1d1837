#pragma once

#include "slipway/cluster/channel.hpp"
#include "slipway/cluster/request.hpp"
#include "slipway/cluster/resolution.hpp"
#include "slipway/cluster/servers/group.hpp"

namespace slipway::cluster {

/// A request that has been granted: all that a supervisor needs to start a cluster.
struct Admission {
  Request request;
  Resolution resolution;
  Durability durability;
  /// Of the cluster's directory, which exists now.
  FileLock lock;
  Duration timeout;
  /// The servers write to standard error, and not to their logs.
  bool is_attached;
};

/// Reads the owner's first message, finds or installs the programs, and makes or locks the directory. Throws
/// `Error`, and `Cancelled` if the owner leaves or `signal_fd` becomes readable.
Admission admit(Channel& owner, const Directory& directory, int signal_fd);

/// Throws `Error` if a pool's spare is not what the pool is known for, as after a change of a file that it
/// reads.
void require_identity(const Request& request, const Resolution& resolution);

}  // namespace slipway::cluster
