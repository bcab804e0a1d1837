#pragma once

#include <thread>

#include "slipway/kube/client.hpp"

namespace slipway::test {

/// Installs the CRD of Triggers: the real one where it is at hand, else one that takes anything.
void install_eventing(const kube::Connectable& cluster);

/// Plays Knative Serving, whose controllers cannot be installed without the internet.
///
/// Each generation of a Knative Service becomes a Revision with real pods. When they are ready, the core
/// Service leads to them. Like Knative, it leaves a core Service that it does not own alone, and says
/// "NotOwned".
class KnativeStandIn {
 public:
  /// Installs the CRDs.
  explicit KnativeStandIn(const kube::Connectable& cluster);

 private:
  void work(const std::stop_token& stop);
  void reconcile(const Json& service, const Deadline& deadline);
  /// Returns how many of its pods are ready.
  std::int64_t run_revision(const Json& service, const std::string& revision, const Deadline& deadline);
  /// Returns whether the core Service is ours.
  bool route_to(const Json& service, const std::string& revision, const Deadline& deadline);

  kube::Client client_;
  std::jthread worker_;
};

}  // namespace slipway::test
