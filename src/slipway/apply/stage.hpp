#pragma once

#include "slipway/kube/object_ref.hpp"

namespace slipway::apply {

/// Objects are written stage by stage, and within a stage all at once. The order is based on Flux's.
enum class Stage {
  definitions,    ///< CRDs, namespaces and cluster roles.
  classes,        ///< Kinds that end in "Class", and the volumes that claims may bind to.
  identities,     ///< What the next stage refers to: service accounts and roles.
  configuration,  ///< What workloads refer to.
  workloads,      ///< With API services, which so outlast their instances in a deletion.
  others,         ///< Custom resources, mostly.
  gates,          ///< What can refuse later writes: webhooks and admission policies.
};

Stage stage_of(const kube::ObjectRef& object);

inline bool is_crd(const kube::ObjectRef& object) {
  return object.is("apiextensions.k8s.io", "CustomResourceDefinition");
}
inline bool is_api_service(const kube::ObjectRef& object) {
  return object.is("apiregistration.k8s.io", "APIService");
}
inline bool is_namespace(const kube::ObjectRef& object) {
  return object.is("", "Namespace");
}

}  // namespace slipway::apply
