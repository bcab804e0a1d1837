#pragma once

#include <string>

#include "slipway/kube/client.hpp"
#include "slipway/sandbox/sandbox.hpp"

namespace slipway::cluster {

/// Ends the containers of the node's pods as the kubelet ends those of a deleted pod: the preStop hook, then
/// the stop signal, and sidecars last, all within the pod's grace period. The Pod objects stay, for the next
/// start. The kubelet must be halted, or it would start the containers again.
///
/// A pod that is meant to finish is marked as failed first, as at any node's shutdown: a clean exit on the
/// stop signal does not mean that its work is done.
///
/// Returns when they have ended, and no later than a few seconds after `grace`. Throws `Error`.
void shut_down_pods(kube::Client& client, const sandbox::Sandbox& sandbox, const Deadline& grace);

}  // namespace slipway::cluster
