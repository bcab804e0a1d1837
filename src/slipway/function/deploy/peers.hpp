#pragma once

#include <memory>

#include "slipway/function/deploy/deployer.hpp"
#include "slipway/kube/client.hpp"

namespace slipway::function {

/// The built-in deployers are all four things at once.
class Peer : public Deployer, public Lister, public Describer, public Remover {};

/// A Deployment, a Service, and a Trigger for each subscription. Without a client it serves only for
/// `objects`.
std::shared_ptr<Peer> make_raw_peer(std::shared_ptr<kube::Client> client, Progress progress);
/// The same behind KEDA's HTTP add-on, which scales the Deployment.
std::shared_ptr<Peer> make_keda_peer(std::shared_ptr<kube::Client> client, Progress progress);
/// A Knative Service and its Triggers.
std::shared_ptr<Peer> make_knative_peer(std::shared_ptr<kube::Client> client, Progress progress);

}  // namespace slipway::function
