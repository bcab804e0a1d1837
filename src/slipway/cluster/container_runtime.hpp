#pragma once

#include <string>

#include "slipway/base/deadline.hpp"
#include "slipway/base/files.hpp"

namespace slipway::cluster {

/// The socket of the node whose first process is `init`.
Path runtime_socket_of(pid_t init);
/// Where the supervisor passes that socket on. A command on the cluster's network may not look into `init`.
Path runtime_relay_in(const Path& cluster_directory);

/// Has the container runtime at `socket` pull and unpack an image, as the kubelet would. It waits for a
/// runtime that is still starting. Throws an `Error` with the runtime's reason.
void pull_into_runtime(const std::string& socket, const std::string& image, const Deadline& deadline);

}  // namespace slipway::cluster
