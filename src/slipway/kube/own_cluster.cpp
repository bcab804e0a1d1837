#include "slipway/kube/own_cluster.hpp"

#include "slipway/net/certificates.hpp"

namespace slipway::kube {

bool is_own_cluster(const Connection& connection) {
  return net::subject_of(connection.ca_pem) == "/CN=slipway";
}

bool has_no_nodes(Client& client, const Deadline& deadline) try {
  return client
      .list({.resource = builtin::nodes(), .metadata_only = true}, deadline, {.enough = 1, .page_size = 1})
      .items.empty();
} catch (const ApiError&) {
  return false;
}

}  // namespace slipway::kube
