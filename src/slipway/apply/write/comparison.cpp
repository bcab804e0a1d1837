#include "slipway/apply/write/comparison.hpp"

#include <fmt/core.h>

#include "slipway/apply/write/takeover.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/document/write/unified_diff.hpp"
#include "slipway/document/write/yaml_writer.hpp"

namespace slipway::apply {
namespace {

/// Hides all but the known harmless fields, so that a misspelt `data` shows nothing either.
void hide_values(Json& secret, const Json& other, std::string_view side) {
  if (!secret.is_object()) return;
  for (auto& field : secret.get_object()) {
    if (is_one_of(field.key(), {"apiVersion", "kind", "metadata", "type", "immutable"})) continue;
    if (!field.value().is_object()) {
      field.value() = "***";
      continue;
    }
    for (auto& member : field.value().get_object()) {
      const auto* counterpart = find_at(other, {field.key(), member.key()});
      const bool changes = counterpart != nullptr && *counterpart != member.value();
      member.value() = changes ? fmt::format("*** ({})", side) : "***";
    }
  }
}

std::string text_of(const Json& object) {
  return object.is_null() ? "" : document::to_yaml(object);
}

}  // namespace

Json content_of(Json object) {
  for (const auto* field : {"managedFields", "resourceVersion", "generation", "uid", "creationTimestamp"}) {
    erase_at(object, {"metadata", field});
  }
  erase_at(object, {"metadata", "annotations", last_applied_annotation});
  if (members_at(object, {"metadata", "annotations"}).empty()) erase_at(object, {"metadata", "annotations"});
  return object;
}

Json without_secret_values(Json secret) {
  hide_values(secret, nullptr, {});
  for (const auto& [key, value] : string_map_at(secret, {"metadata", "annotations"})) {
    if (!key.starts_with("kubernetes.io/service-account.")) {
      set_at(secret, {"metadata", "annotations", key}, Json("***"));
    }
  }
  return secret;
}

std::string render_diff(const kube::ObjectRef& ref, Json before, Json after) {
  if (before == after) return {};
  if (ref.is("", "Secret")) {
    const Json original = before;
    hide_values(before, after, "before");
    hide_values(after, original, "after");
  }
  const auto name = (ref.namespace_name.empty() ? "" : ref.namespace_name + "/") + ref.to_string();
  return fmt::format("--- live/{0}\n+++ merged/{0}\n{1}", name,
                     document::unified_diff(text_of(before), text_of(after)));
}

}  // namespace slipway::apply
