#pragma once

#include <thread>

#include "slipway/kube/client.hpp"

namespace slipway::test {

/// Installs the CRDs of Brokers and Triggers: the real ones where they are at hand, else ones that take
/// anything.
void install_eventing(const kube::Connectable& cluster);

/// Plays the controllers of Knative Serving and of KEDA's HTTP add-on, which cannot be installed without the
/// internet. The gateway is the real one of the addon `knative`, and also stands in for KEDA's interceptor.
///
/// Each generation of a Knative Service becomes a Revision with real pods. Like Knative's, its Route leaves
/// a core Service or Endpoints of others alone and says "NotOwned", rewrites the gateway's rule whoever owns
/// that, and makes the core Service an alias of the gateway once that has the rule. Nothing is ever scaled.
class KnativeStandIn {
 public:
  /// Enables the addon on the named cluster.
  explicit KnativeStandIn(const std::string& cluster);

 private:
  void work(const std::stop_token& stop);
  void reconcile(const Json& service, const Deadline& deadline);
  /// Returns whether its pods are ready.
  bool run_revision(const Json& service, const std::string& revision, const Deadline& deadline);
  /// Returns the Route's Ready condition.
  JsonObject route_to(const Json& service, const std::string& revision, const Deadline& deadline);
  /// Returns whether the gateway has it.
  bool make_rule(Json ingress, const JsonArray& rules, const Deadline& deadline);
  void intercept(const Json& scaled_object, const Deadline& deadline);
  void set_status(const kube::Resource& resource, const Json& object, const JsonObject& status,
                  const Deadline& deadline);

  kube::Client client_;
  std::jthread worker_;
};

}  // namespace slipway::test
