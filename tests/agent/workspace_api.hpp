#pragma once

#include "agent/api_request.hpp"
#include "agent/object_store.hpp"
#include "slipway/kube/resource.hpp"

namespace slipway::test {

/// The plain Kubernetes API of one workspace of the stand-in for kcp: discovery, RBAC, and objects that are
/// checked only for their names. A refusal is a thrown `HttpReply`.
class WorkspaceApi {
 public:
  WorkspaceApi(ObjectStore& store, std::string cluster) : store_{store}, cluster_{std::move(cluster)} {}

  /// By ClusterRoleBindings to the user.
  bool allows(const ApiRequest& request) const;
  /// For all but a watch.
  Json serve(const ApiRequest& request);
  /// Which objects a list or a watch is for.
  ObjectStore::Filter filter_for(const ApiRequest& request) const;

  static Json discovery(const ApiRequest& request, const std::vector<kube::Resource>& resources);
  /// The object as a write would leave it.
  static Json after(const ApiRequest& write, const Json& stored);

 private:
  JsonArray all(std::string_view plural) const;
  /// A CRD takes instances from the first condition on, and is discovered from the second.
  std::vector<kube::Resource> resources(std::string_view condition) const;
  Json create(ApiRequest request);

  ObjectStore& store_;
  std::string cluster_;
};

}  // namespace slipway::test
