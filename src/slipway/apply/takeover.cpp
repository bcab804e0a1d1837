#include "slipway/apply/takeover.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/apply/options.hpp"
#include "slipway/base/text.hpp"
#include "slipway/kube/object.hpp"

// A set of fields is a tree whose keys are "f:NAME" for a member, "k:JSON" for the list element with these
// keys, "v:JSON" for the element with this value, and "." for the node itself. A leaf stands for itself.
namespace slipway::apply {
namespace {

constexpr std::string_view creator = "kubectl-create";

std::span<const Json> managers_of(const Json& object) {
  return items_at(object, {"metadata", "managedFields"});
}

std::pair<std::string, std::string> identity_of(const Json& entry) {
  return {text_at(entry, {"manager"}), text_at(entry, {"operation"})};
}

bool is_for_subresource(const Json& entry) {
  return !text_at(entry, {"subresource"}).empty();
}

void unite(JsonObject& fields, const JsonObject& more) {
  for (const auto& [key, subtree] : more) {
    const auto [existing, added] = fields.emplace(key, subtree);
    if (added || !existing->value().is_object()) continue;
    auto& ours = existing->value().get_object();
    const auto& theirs = members_at(subtree, {});
    if (ours.empty() != theirs.empty()) ours.emplace(".", JsonObject{});
    unite(ours, theirs);
  }
}

Json* find_child(Json& value, std::string_view key) {
  if (key.starts_with("f:")) return find_at(value, {key.substr(2)});
  if (!value.is_array() || !(key.starts_with("k:") || key.starts_with("v:"))) return nullptr;
  const auto wanted = parse_json(key.substr(2));
  auto* found = std::ranges::find_if(value.get_array(), [&](const Json& element) {
    if (key.starts_with("v:")) return element == wanted;
    return std::ranges::all_of(members_at(wanted, {}), [&](const auto& part) {
      const auto* member = find_at(element, {part.key()});  // a manifest may leave a key to its default
      return member == nullptr || *member == part.value();
    });
  });
  return found != value.get_array().end() ? found : nullptr;
}

/// Moves those of `fields` that `manifest` has into the result.
JsonObject split_off(JsonObject& fields, Json& manifest) {
  JsonObject moved;
  JsonObject rest;
  for (auto& member : fields) {
    auto* child = member.key() == "." ? &manifest : find_child(manifest, member.key());
    if (child == nullptr || !member.value().is_object()) {
      rest[member.key()] = member.value();
      continue;
    }
    auto& below = member.value().get_object();
    const bool is_leaf = below.empty();
    if (auto part = split_off(below, *child); is_leaf || !part.empty()) moved[member.key()] = std::move(part);
    if (!below.empty()) rest[member.key()] = below;
  }
  fields = std::move(rest);
  return moved;
}

Json last_applied_to(const Json& live) {
  const auto text = text_at(live, {"metadata", "annotations", last_applied_annotation});
  try {
    auto manifest = text.empty() ? Json{} : parse_json(text);
    for (const auto& [key, value] : string_map_at(manifest, {"stringData"})) {
      set_at(manifest, {"data", key}, nullptr);
    }
    return manifest;
  } catch (const Error&) {
    return nullptr;
  }
}

bool remove_fields(Json& value, const JsonObject& abandoned, const Json& kept) {
  bool removed = false;
  for (const auto& [key, subtree] : abandoned) {
    auto* child = find_child(value, key);
    if (child == nullptr) continue;
    const auto& below = members_at(subtree, {});
    if (find_at(kept, {key}) != nullptr || !(below.empty() || below.contains("."))) {
      removed |= remove_fields(*child, below, value_at(kept, {key}));
      continue;
    }
    if (value.is_array()) {
      value.get_array().erase(child);
    } else {
      erase_at(value, {key.substr(2)});
    }
    removed = true;
  }
  return removed;
}

}  // namespace

Takeover::Takeover(const Json& live, std::string field_manager)
    : field_manager_{std::move(field_manager)}, last_applied_(last_applied_to(live)) {
  const bool may_replace_kubectl =
      field_manager_ == Options{}.field_manager &&
      std::ranges::none_of(managers_of(live), [&](const Json& entry) { return is_ours(entry); });
  const auto annotation = fmt::format("f:{}", last_applied_annotation);
  for (const auto& entry : managers_of(live)) {
    const auto [manager, operation] = identity_of(entry);
    const bool client_side =
        operation == "Update" &&
        find_at(entry, {"fieldsV1", "f:metadata", "f:annotations", annotation}) != nullptr;
    const bool server_side = operation == "Apply" && manager == "kubectl" && may_replace_kubectl;
    if (!is_for_subresource(entry) && (client_side || server_side)) {
      predecessors_.emplace_back(manager, operation);
    }
  }
}

bool Takeover::is_predecessor(const Json& entry) const {
  return !is_for_subresource(entry) && std::ranges::count(predecessors_, identity_of(entry)) > 0;
}

bool Takeover::is_ours(const Json& entry) const {
  return !is_for_subresource(entry) &&
         identity_of(entry) == std::pair<std::string, std::string>{field_manager_, "Apply"};
}

/// Returns the fields that pass from this entry to us, and leaves the others in it.
JsonObject Takeover::take_fields(Json& entry) const {
  auto* fields = find_at(entry, {"fieldsV1"});
  if (fields == nullptr || !fields->is_object()) return {};
  if (is_predecessor(entry)) return std::exchange(fields->get_object(), {});
  if (text_at(entry, {"manager"}) != creator) return {};
  Json manifest = last_applied_;
  return split_off(fields->get_object(), manifest);
}

Json Takeover::patch(const Json& live) const {
  JsonArray entries;
  JsonObject ours;
  JsonObject fields;
  for (Json entry : managers_of(live)) {
    unite(fields, is_ours(entry) ? members_at(entry, {"fieldsV1"}) : take_fields(entry));
    if (is_ours(entry) || is_predecessor(entry)) {
      ours = members_at(entry, {});
    } else if (!members_at(entry, {"fieldsV1"}).empty()) {
      entries.push_back(std::move(entry));
    }
  }
  ours["manager"] = field_manager_;
  ours["operation"] = "Apply";
  ours["fieldsV1"] = std::move(fields);
  entries.emplace_back(std::move(ours));
  return JsonArray{
      JsonObject{{"op", "replace"}, {"path", "/metadata/managedFields"}, {"value", entries}},
      JsonObject{{"op", "replace"},
                 {"path", "/metadata/resourceVersion"},
                 {"value", kube::resource_version_of(live)}},
  };
}

bool Takeover::resolves(const kube::Status& status) const {
  const auto is_with_kubectl = [&](const kube::Status::Cause& cause) {
    const auto manager =
        cut(cut(cause.message, "\"").after, "\"").before;  // conflict with "MANAGER" using v1
    return (manager == creator && !last_applied_.is_null()) ||
           std::ranges::any_of(predecessors_, [&](const auto& each) { return each.first == manager; });
  };
  return status.has_cause("FieldManagerConflict") && std::ranges::all_of(status.causes, is_with_kubectl);
}

bool Takeover::remove_abandoned_fields(Json& applied) const {
  JsonObject abandoned;
  JsonObject kept;
  for (Json entry : managers_of(applied)) {
    unite(abandoned, take_fields(entry));
    unite(kept, members_at(entry, {"fieldsV1"}));
  }
  return remove_fields(applied, abandoned, kept);
}

}  // namespace slipway::apply
