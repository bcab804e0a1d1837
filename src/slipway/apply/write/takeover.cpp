#include "slipway/apply/write/takeover.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "slipway/apply/options.hpp"
#include "slipway/base/text/encoding.hpp"
#include "slipway/base/text/text.hpp"

namespace slipway::apply {
namespace {

enum class Role {
  us,
  /// All its fields are a manifest's.
  exact_predecessor,
  /// Only the last-applied annotation tells which of its fields are a manifest's.
  client_side_predecessor,
  bystander,
};

bool is(const Json& entry, std::string_view manager, std::string_view operation) {
  return text_at(entry, {"manager"}) == manager && text_at(entry, {"operation"}) == operation &&
         text_at(entry, {"subresource"}).empty();
}

bool has(const Json& live, std::string_view manager, std::string_view operation) {
  return std::ranges::any_of(managers_of(live),
                             [&](const Json& each) { return is(each, manager, operation); });
}

bool is_plain_update(const Json& entry) {
  return text_at(entry, {"operation"}) == "Update" && text_at(entry, {"subresource"}).empty();
}

Role role_of(const Json& entry, const Json& live, const std::string& field_manager) {
  if (is(entry, field_manager, "Apply")) return Role::us;
  if (is(entry, interim_manager(field_manager), "Update")) return Role::exact_predecessor;

  const bool replaces_kubectl =
      field_manager == Options{}.field_manager && !has(live, field_manager, "Apply");
  if (is(entry, "kubectl", "Apply") && replaces_kubectl) return Role::exact_predecessor;
  // With this manager, `kubectl apply --server-side` keeps the annotation of an earlier client-side apply.
  if (is(entry, "kubectl-last-applied", "Apply") && (replaces_kubectl || !has(live, "kubectl", "Apply"))) {
    return Role::client_side_predecessor;
  }
  const FieldPath annotation{"f:metadata", "f:annotations", fmt::format("f:{}", last_applied_annotation)};
  if (is(entry, "kubectl-client-side-apply", "Update") ||
      (is_plain_update(entry) && touches(fields_of(entry), annotation))) {
    return Role::client_side_predecessor;
  }
  return Role::bystander;
}

bool is_secret(const Json& object) {
  return text_at(object, {"apiVersion"}) == "v1" && text_at(object, {"kind"}) == "Secret";
}

/// An apply owns keys of a Secret's `stringData`, which the server stores in `data`.
FieldSet stored_fields(const Json& entry, const Json& live) {
  auto fields = fields_of(entry);
  if (const auto* keys = find_at(entry, {"fieldsV1", "f:stringData"}); keys != nullptr && is_secret(live)) {
    unite(fields, FieldSet{{"f:data", *keys}});
  }
  return fields;
}

/// kubectl's copy of the manifest, or null.
Json last_applied_to(const Json& live) {
  auto manifest = parse_json_or_null(text_at(live, {"metadata", "annotations", last_applied_annotation}));
  if (!is_secret(live)) return manifest;
  for (const auto& [key, value] : string_map_at(manifest, {"stringData"})) {
    set_at(manifest, {"data", key}, Json(to_base64(value)));
  }
  return manifest;
}

/// These may have no owner at all.
FieldSet string_data_of(const Json& last_applied) {
  Json fields;
  for (const auto& [key, value] : string_map_at(last_applied, {"stringData"})) {
    set_at(fields, {"f:data", "f:" + key}, FieldSet{});
  }
  return members_at(fields, {});
}

}  // namespace

Takeover::Takeover(const Json& live, std::string field_manager) : field_manager_{std::move(field_manager)} {
  const auto any_is = [&](Role role) {
    return std::ranges::any_of(managers_of(live),
                               [&](const Json& each) { return role_of(each, live, field_manager_) == role; });
  };
  const bool client_side = any_is(Role::client_side_predecessor);
  needed_ = client_side || any_is(Role::exact_predecessor);
  const Json last_applied = client_side ? last_applied_to(live) : Json{};
  if (is_secret(live)) ours_ = string_data_of(last_applied);

  for (const auto& entry : managers_of(live)) {
    const auto role = role_of(entry, live, field_manager_);
    if (role == Role::bystander) {
      take_from_bystander(entry, last_applied, live);
      continue;
    }
    const auto fields = stored_fields(entry, live);
    unite(ours_, role == Role::client_side_predecessor ? present_in(fields, last_applied) : fields);
    if (role != Role::us) unite(yielded_, fields);
  }
}

/// A client-side apply does not come to own a field that already has its value.
void Takeover::take_from_bystander(Json entry, const Json& last_applied, const Json& live) {
  if (is_plain_update(entry) && !last_applied.is_null()) {
    auto fields = fields_of(entry);
    const bool creator = is_one_of(text_at(entry, {"manager"}), {"kubectl-create", "before-first-apply"});
    const auto taken = creator ? present_in(fields, last_applied) : equal_in(fields, last_applied, live);
    unite(ours_, taken);
    unite(yielded_, taken);
    subtract(fields, taken);
    if (fields.empty()) return;
    set_at(entry, {"fieldsV1"}, std::move(fields));
  }
  unite(theirs_, stored_fields(entry, live));
  other_managers_.push_back(std::move(entry));
}

JsonArray Takeover::managers(const Json& manifest) const {
  auto fields = present_in(ours_, manifest);
  // The server drops an empty entry, and gives all of an object without entries to "before-first-apply".
  if (fields.empty()) fields["f:kind"] = FieldSet{};
  auto entries = other_managers_;
  entries.emplace_back(JsonObject{{"manager", field_manager_},
                                  {"operation", "Apply"},
                                  {"apiVersion", text_at(manifest, {"apiVersion"})},
                                  {"fieldsType", "FieldsV1"},
                                  {"fieldsV1", std::move(fields)}});
  return entries;
}

kube::Status Takeover::without_settled_conflicts(kube::Status refusal) const {
  const auto yielded = describe_all(yielded_);
  const auto kept = describe_all(theirs_);
  const auto is_settled = [&](const kube::Status::Cause& cause) {
    return yielded.contains(cause.field) && !kept.contains(cause.field);
  };
  if (std::erase_if(refusal.causes, is_settled) == 0) return refusal;
  std::vector<std::string> conflicts;
  for (const auto& cause : refusal.causes) conflicts.push_back(cause.message + ": " + cause.field);
  refusal.message =
      fmt::format("Apply failed with {}: {}", count_of(conflicts.size(), "conflict"), join(conflicts, "; "));
  return refusal;
}

std::string interim_manager(const std::string& field_manager) {
  constexpr std::size_t longest_name = 128;
  const std::string suffix = "-interim";
  return field_manager.substr(0, longest_name - suffix.size()) + suffix;
}

JsonArray interim_manager_removal(const Json& live, const std::string& field_manager) {
  const auto name = interim_manager(field_manager);
  const auto entries = managers_of(live);
  const auto entry =
      std::ranges::find_if(entries, [&](const Json& each) { return is(each, name, "Update"); });
  if (entry == entries.end()) return {};
  const auto path = fmt::format("/metadata/managedFields/{}", entry - entries.begin());
  return {JsonObject{{"op", "test"}, {"path", path + "/manager"}, {"value", name}},
          JsonObject{{"op", "remove"}, {"path", path}}};
}

}  // namespace slipway::apply
