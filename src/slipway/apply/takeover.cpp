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
      return value_at(element, {part.key()}) == part.value();
    });
  });
  return found != value.get_array().end() ? found : nullptr;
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

Takeover::Takeover(const Json& live, std::string field_manager) : field_manager_{std::move(field_manager)} {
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
    if (!is_for_subresource(entry) && (client_side || server_side))
      predecessors_.emplace_back(manager, operation);
  }
}

bool Takeover::is_predecessor(const Json& entry) const {
  return !is_for_subresource(entry) && std::ranges::count(predecessors_, identity_of(entry)) > 0;
}

bool Takeover::is_ours(const Json& entry) const {
  return !is_for_subresource(entry) &&
         identity_of(entry) == std::pair<std::string, std::string>{field_manager_, "Apply"};
}

Json Takeover::patch(const Json& live) const {
  JsonArray entries;
  JsonObject ours;
  JsonObject fields;
  for (const auto& entry : managers_of(live)) {
    if (is_ours(entry) || is_predecessor(entry)) {
      ours = members_at(entry, {});
      unite(fields, members_at(entry, {"fieldsV1"}));
    } else {
      entries.push_back(entry);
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
  return status.has_cause("FieldManagerConflict") &&
         std::ranges::all_of(status.causes, [&](const kube::Status::Cause& cause) {
           return std::ranges::any_of(predecessors_, [&](const auto& predecessor) {
             return contains(cause.message, fmt::format("with \"{}\"", predecessor.first));
           });
         });
}

bool Takeover::remove_abandoned_fields(Json& applied) const {
  JsonObject abandoned;
  JsonObject kept;
  for (const auto& entry : managers_of(applied))
    unite(is_predecessor(entry) ? abandoned : kept, members_at(entry, {"fieldsV1"}));
  return remove_fields(applied, abandoned, kept);
}

}  // namespace slipway::apply
