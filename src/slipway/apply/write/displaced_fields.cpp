#include "slipway/apply/write/displaced_fields.hpp"

#include <fmt/core.h>

#include <array>
#include <optional>
#include <string>

#include "slipway/base/text/text.hpp"

namespace slipway::apply {
namespace {

/// `spec.PARENT.DETAILS` is allowed only while `spec.PARENT.SELECTOR` is `value`. A Service has several such
/// fields, but the server clears those itself.
struct Choice {
  std::string_view group;
  std::string_view kind;
  std::string_view parent;
  std::string_view selector;
  std::string_view value;
  std::string_view details;
};

constexpr std::array choices{
    Choice{"apps", "Deployment", "strategy", "type", "RollingUpdate", "rollingUpdate"},
    Choice{"apps", "StatefulSet", "updateStrategy", "type", "RollingUpdate", "rollingUpdate"},
    Choice{"apps", "DaemonSet", "updateStrategy", "type", "RollingUpdate", "rollingUpdate"},
    Choice{"apiextensions.k8s.io", "CustomResourceDefinition", "conversion", "strategy", "Webhook",
           "webhook"},
};

FieldPath operator/(FieldPath path, std::string_view member) {
  path.push_back(fmt::format("f:{}", member));
  return path;
}

std::optional<FieldPath> pod_spec_of(const kube::ObjectRef& ref) {
  const FieldPath spec{"f:spec"};
  if (ref.is("batch", "CronJob")) return spec / "jobTemplate" / "spec" / "template" / "spec";
  if (ref.is("", "ReplicationController") ||
      (ref.group == "apps" &&
       is_one_of(ref.kind, {"Deployment", "StatefulSet", "DaemonSet", "ReplicaSet"}))) {
    return spec / "template" / "spec";
  }
  return std::nullopt;
}

void add_from_pod_spec(const FieldPath& pod, const Json& manifest, const Takeover& owners,
                       std::vector<FieldPath>& candidates) {
  // The server copies the account's name to a deprecated field, and back when the name is removed.
  const auto account = pod / "serviceAccountName";
  const auto* name = find_field(manifest, account);
  if ((name == nullptr || *name == "") && touches(owners.ours(), account) &&
      !touches(owners.theirs(), account)) {
    candidates.push_back(pod / "serviceAccount");
  }
  // A volume without a source is given an emptyDir.
  const auto* volumes = find_field(manifest, pod / "volumes");
  if (volumes == nullptr) return;
  for (const auto& volume : items_at(*volumes, {})) {
    if (members_at(volume, {}).size() < 2 || find_at(volume, {"emptyDir"}) != nullptr) continue;
    auto path = pod / "volumes";
    path.push_back("k:" + to_json(JsonObject{{"name", text_at(volume, {"name"})}}));
    candidates.push_back(path / "emptyDir");
  }
}

}  // namespace

std::vector<FieldPath> displaced_fields(const kube::ObjectRef& ref, const Json& live, const Json& manifest,
                                        const Takeover& owners) {
  std::vector<FieldPath> fields;
  for (const auto& choice : choices) {
    if (!ref.is(choice.group, choice.kind)) continue;
    const auto chosen = text_at(manifest, {"spec", choice.parent, choice.selector});
    if (!chosen.empty() && chosen != choice.value &&
        text_at(live, {"spec", choice.parent, choice.selector}) == choice.value) {
      fields.push_back(FieldPath{"f:spec"} / choice.parent / choice.details);
    }
  }
  if (const auto pod = pod_spec_of(ref)) add_from_pod_spec(*pod, manifest, owners, fields);

  std::erase_if(fields, [&](const FieldPath& path) {
    return find_field(live, path) == nullptr || find_field(manifest, path) != nullptr ||
           (touches(owners.ours(), path) && !touches(owners.theirs(), path));
  });
  return fields;
}

}  // namespace slipway::apply
