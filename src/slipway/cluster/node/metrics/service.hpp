#pragma once

#include "slipway/cluster/state/directory.hpp"
#include "slipway/cluster/state/record.hpp"
#include "slipway/kube/client.hpp"
#include "slipway/net/http/server.hpp"
#include "slipway/sandbox/sandbox.hpp"

namespace slipway::cluster {

/// Serves the resource metrics API in the hub, to the API server alone, for the life of this object.
/// Calls throw `Error`.
class MetricsService {
 public:
  /// `client` must outlive this object.
  MetricsService(const Directory& directory, const sandbox::Sandbox& hub, const Network& network,
                 kube::Client& client);

  /// Makes the Service that leads here, and returns its address.
  net::IpAddress publish(const Deadline& deadline) const;
  /// Once that address answers: has the API server pass requests on, unless the user has installed a metrics
  /// server of their own.
  void register_api(const Deadline& deadline) const;

  /// For a cluster that has had this service and now goes without. An APIService that does not answer would
  /// keep every namespace from being deleted.
  static void withdraw(kube::Client& client, const Deadline& deadline);

 private:
  kube::Client& client_;
  net::IpAddress address_;
  net::HttpServer server_;
};

}  // namespace slipway::cluster
