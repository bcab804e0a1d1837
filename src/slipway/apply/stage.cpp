#include "slipway/apply/stage.hpp"

#include "slipway/base/text/text.hpp"

namespace slipway::apply {

Stage stage_of(const kube::ObjectRef& object) {
  const auto is = [&](std::string_view group, std::initializer_list<std::string_view> kinds) {
    return object.group == group && is_one_of(object.kind, kinds);
  };
  constexpr std::string_view rbac = "rbac.authorization.k8s.io";

  if (is_crd(object) || is_namespace(object) || is(rbac, {"ClusterRole"})) return Stage::definitions;
  if (object.kind.ends_with("Class") || is("", {"PersistentVolume"})) return Stage::classes;
  if (is(rbac, {"ClusterRoleBinding", "Role"}) || is("", {"ResourceQuota", "ServiceAccount"})) {
    return Stage::identities;
  }
  if (is(rbac, {"RoleBinding"}) || is("", {"ConfigMap", "Secret", "Service", "LimitRange"})) {
    return Stage::configuration;
  }
  if (is("apps", {"Deployment", "StatefulSet"}) || is("batch", {"CronJob"}) ||
      is("policy", {"PodDisruptionBudget"}) || is_api_service(object)) {
    return Stage::workloads;
  }
  if (object.group == "admissionregistration.k8s.io") return Stage::gates;
  return Stage::others;
}

}  // namespace slipway::apply
