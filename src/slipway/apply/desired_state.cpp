#include "slipway/apply/desired_state.hpp"

#include "slipway/apply/applyset.hpp"
#include "slipway/base/encoding.hpp"
#include "slipway/kube/object.hpp"

namespace slipway::apply {
namespace {

/// The server tracks no owner for what it copies out of `stringData`, so a dropped key would stay for ever.
void move_string_data(Json& secret) {
  for (const auto& [key, value] : string_map_at(secret, {"stringData"})) {
    set_at(secret, {"data", key}, Json(to_base64(value)));
  }
  erase_at(secret, {"stringData"});
}

/// The customary `rules: []` of an aggregated role would conflict with the controller that fills them in.
void leave_rules_to_aggregation(Json& role) {
  if (value_at(role, {"aggregationRule"}).is_object() && items_at(role, {"rules"}).empty()) {
    erase_at(role, {"rules"});
  }
}

}  // namespace

Json desired_state(const Target& target, const std::string& applyset_id) {
  const auto& ref = target.ref();
  auto object = parse_json(target.body);
  if (ref.is("", "Secret")) move_string_data(object);
  if (ref.is("rbac.authorization.k8s.io", "ClusterRole")) leave_rules_to_aggregation(object);
  if (target.resource->namespaced) {
    set_at(object, {"metadata", "namespace"}, Json(ref.namespace_name));
  } else {
    erase_at(object, {"metadata", "namespace"});
  }
  if (!applyset_id.empty()) set_at(object, {"metadata", "labels", member_label}, Json(applyset_id));
  return object;
}

bool drop_foreign_identity(Json& object, const Json& live) {
  const auto uid = kube::uid_of(object);
  if (uid.empty() || uid == kube::uid_of(live)) return false;
  for (const auto* field : {"uid", "resourceVersion", "creationTimestamp", "generation"}) {
    erase_at(object, {"metadata", field});
  }
  return true;
}

}  // namespace slipway::apply
