#include "slipway/kube/config/own_cluster.hpp"

#include "slipway/net/tls/certificates.hpp"

namespace slipway::kube {

bool is_own_cluster(const Connection& connection) {
  return net::subject_of(connection.ca_pem) == "/CN=slipway";
}

bool is_envtest_cluster(const Connection& connection) {
  return net::subject_of(connection.ca_pem) == "/O=envtest/CN=envtest-environment";
}

}  // namespace slipway::kube
