#pragma once

namespace slipway::cluster {

/// Whether a cluster's data must outlast the machine.
enum class Durability {
  disposable,  ///< etcd need not wait for the disk, and is killed with the others.
  durable,     ///< etcd flushes each write, and is given time to end.
};

}  // namespace slipway::cluster
