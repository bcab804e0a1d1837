#include "slipway/function/deploy/merge.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/text/text.hpp"

namespace slipway::function {
namespace {

constexpr auto record_annotation = "slipway.dev/deployed-entries";

/// func is known by its program's name, which is "kn" where it is built into that. `slipway apply` is told
/// from a deploy by its operation.
bool is_a_deploy(const Json& entry) {
  if (text_at(entry, {"operation"}) != "Update" || !text_at(entry, {"subresource"}).empty()) return false;
  const auto manager = text_at(entry, {"manager"});
  if (manager == "kn") {
    return find_at(entry, {"fieldsV1", "f:metadata", "f:labels", "f:function.knative.dev/name"}) != nullptr;
  }
  return is_one_of(manager, {"slipway", "func", "func.exe"}) || manager.starts_with("func_") ||
         manager.starts_with("kn-func");
}

enum class Claim { none, on_field, on_whole_list };

Claim claim_of(const Json& fields, const std::vector<std::string>& path) {
  const auto* node = &fields;
  for (const auto& step : path) {
    if (node != &fields && members_at(*node, {}).empty()) return Claim::on_whole_list;
    node = find_at(*node, {step});
    if (node == nullptr) return Claim::none;
  }
  return Claim::on_field;
}

void set_or_erase(Json& holder, std::string_view key, const Json& content) {
  if (items_at(content, {}).empty() && members_at(content, {}).empty()) {
    erase_at(holder, {key});
  } else {
    set_at(holder, {key}, content);
  }
}

}  // namespace

Merge::Place Merge::Place::below(std::string_view key) const {
  Place inner{fmt::format("{}{}{}", name, name.empty() ? "" : ".", key), fields};
  inner.fields.push_back(fmt::format("f:{}", key));
  return inner;
}

Merge::Merge(const Json& live)
    : record_(parse_json_or_null(text_at(live, {"metadata", "annotations", record_annotation}))) {
  for (const auto& entry : items_at(live, {"metadata", "managedFields"})) {
    (is_a_deploy(entry) ? our_fields_ : other_fields_).push_back(value_at(entry, {"fieldsV1"}));
  }
}

bool Merge::is_set_by_others(const Place& field) const {
  return std::ranges::any_of(
      other_fields_, [&](const Json& fields) { return claim_of(fields, field.fields) == Claim::on_field; });
}

bool Merge::was_written(const Place& place, const std::string& entry, const std::string& field) const {
  if (has_record()) return std::ranges::count(strings_at(record_, {place.name}), entry) > 0;
  auto inner = place;
  inner.fields.push_back(field);
  return !is_set_by_others(inner) && std::ranges::any_of(our_fields_, [&](const Json& fields) {
    return claim_of(fields, inner.fields) != Claim::none;
  });
}

void Merge::members(Json& holder, const Json& wanted, std::string_view key, const Place& place) {
  const auto inner = place.below(key);
  JsonObject merged;
  for (const auto& member : members_at(holder, {key})) {
    const std::string name = member.key();
    if (!was_written(inner, name, "f:" + name)) merged[name] = member.value();
  }
  for (const auto& member : members_at(wanted, {key})) {
    merged[member.key()] = member.value();
    written_[inner.name].emplace(member.key());
  }
  set_or_erase(holder, key, merged);
}

void Merge::items(Json& holder, const Json& wanted, std::string_view key, std::string_view identity,
                  const Place& place) {
  const auto inner = place.below(key);
  const auto name_of = [&](const Json& item) {
    return identity.empty() ? to_json(item) : text_at(item, {identity});
  };
  const auto ours = items_at(wanted, {key});
  auto next = ours.begin();
  JsonArray merged;
  for (const auto& item : items_at(holder, {key})) {
    const auto name = name_of(item);
    if (std::ranges::count(ours, name, name_of) > 0) {
      if (next != ours.end()) merged.push_back(*next++);
    } else if (!was_written(inner, name, "k:" + to_json(JsonObject{{identity, name}}))) {
      merged.push_back(item);
    }
  }
  merged.insert(merged.end(), next, ours.end());
  for (const auto& item : ours) written_[inner.name].insert(name_of(item));
  set_or_erase(holder, key, merged);
}

void Merge::value(Json& holder, const Json& wanted, std::string_view key, const Place& place) {
  if (const auto* stated = find_at(wanted, {key})) {
    set_at(holder, {key}, *stated);
    written_[place.name].emplace(key);
  } else if (was_written(place, std::string{key}, fmt::format("f:{}", key))) {
    erase_at(holder, {key});
  }
}

void Merge::record_in(Json& object) const {
  JsonObject record;
  for (const auto& [place, entries] : written_) {
    record[place] = to_json_array(std::vector(entries.begin(), entries.end()));
  }
  set_at(object, {"metadata", "annotations", record_annotation}, Json(to_json(record)));
}

void set_owner(Json& object, Json owner) {
  const auto is_earlier = [&](const Json& other) {
    return text_at(other, {"kind"}) == text_at(owner, {"kind"}) &&
           text_at(other, {"name"}) == text_at(owner, {"name"});
  };
  const auto live = items_at(object, {"metadata", "ownerReferences"});
  // An object can have only one controller.
  const auto is_controller = [&](const Json& other) {
    return !is_earlier(other) && flag_at(other, {"controller"});
  };
  if (std::ranges::any_of(live, is_controller)) erase_at(owner, {"controller"});

  JsonArray owners(live.begin(), live.end());
  auto* earlier = std::ranges::find_if(owners, is_earlier);
  (earlier == owners.end() ? owners.emplace_back(nullptr) : *earlier) = owner;
  set_at(object, {"metadata", "ownerReferences"}, owners);
}

}  // namespace slipway::function
