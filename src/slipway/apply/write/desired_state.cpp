#include "slipway/apply/write/desired_state.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "slipway/apply/applyset.hpp"
#include "slipway/apply/write/takeover.hpp"
#include "slipway/base/text/encoding.hpp"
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

/// The output of `kubectl get` carries kubectl's copy of an older manifest, with a Secret's older values.
void drop_last_applied(Json& object) {
  if (erase_at(object, {"metadata", "annotations", last_applied_annotation}) &&
      members_at(object, {"metadata", "annotations"}).empty()) {
    erase_at(object, {"metadata", "annotations"});
  }
}

/// `path` is spelt as in the server's causes: "spec.steps[0].name".
bool drop_blanks(Json& value, const std::string& path, const kube::Status& refusal) {
  bool dropped = false;
  for (std::size_t index = 0; index < items_at(value, {}).size(); ++index) {
    dropped |= drop_blanks(value.get_array()[index], fmt::format("{}[{}]", path, index), refusal);
  }
  if (!value.is_object()) return dropped;
  std::vector<std::string> blanks;
  for (auto& member : value.get_object()) {
    const auto field = (path.empty() ? "" : path + ".") + std::string{member.key()};
    if (!member.value().is_null()) {
      dropped |= drop_blanks(member.value(), field, refusal);
    } else if (std::ranges::count(refusal.causes, field, &kube::Status::Cause::field) > 0) {
      blanks.emplace_back(member.key());
    }
  }
  for (const auto& key : blanks) erase_at(value, {key});
  return dropped || !blanks.empty();
}

}  // namespace

Json desired_state(const Target& target, const std::string& applyset_id) {
  const auto& ref = target.ref();
  auto object = parse_json(target.body);
  drop_last_applied(object);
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

bool drop_refused_blanks(Json& object, const kube::Status& refusal) {
  return drop_blanks(object, {}, refusal);
}

}  // namespace slipway::apply
