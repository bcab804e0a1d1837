#pragma once

#include "slipway/testkit/objects.hpp"

// Each of these throws a `TimedOut` that says what it saw last, with the reason that a pod gives, and
// otherwise as `kube::Client` does.
namespace slipway::testkit {

/// Until a condition of this type is true for the object's present generation. Returns the object. Throws
/// `Error` as soon as a Job or pod has ended without it.
Json wait_for_condition(kube::Client& client, const ObjectName& name, const std::string& type,
                        const Patience& patience = {});

/// A Certificate of cert-manager.
Json wait_for_certificate(kube::Client& client, const std::string& name,
                          const std::string& namespace_name = {}, const Patience& patience = {});

/// Returns the Service's external address or host name.
std::string wait_for_load_balancer(kube::Client& client, const std::string& name,
                                   const std::string& namespace_name = {}, const Patience& patience = {});

/// Until it has a Deployment, StatefulSet or DaemonSet, all of those are ready, and its LoadBalancers have
/// addresses. Throws `Error` as soon as one has failed; see docs/guides/waiting.md.
void wait_for_namespace(kube::Client& client, const std::string& name, const Patience& patience = {});

/// It is reached through the API server, so the test need not be on the cluster's network.
struct ServicePort {
  std::string name;
  int port = 80;
  /// Empty means the connection's.
  std::string namespace_name;
};

/// Until it takes a TCP connection. That is sent an HTTP request, which it may answer in any way or by
/// closing.
void wait_for_port(kube::Client& client, const ServicePort& service, const Patience& patience = {});

/// Until a GET is answered with this status. They return the body. `path` is already encoded.
std::string wait_for_http(kube::Client& client, const ServicePort& service, const std::string& path = "/",
                          int status = 200, const Patience& patience = {});
std::string wait_for_http(const std::string& url, int status = 200, const Patience& patience = {});

}  // namespace slipway::testkit
