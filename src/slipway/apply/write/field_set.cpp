#include "slipway/apply/write/field_set.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "slipway/base/text/text.hpp"

namespace slipway::apply {
namespace {

constexpr std::string_view itself = ".";

bool is_member(std::string_view key) {
  return key.starts_with("f:");
}

bool is_element(std::string_view key) {
  return key.starts_with("k:") || key.starts_with("v:");
}

/// Whether the set has the node at `key` itself, and not only something inside it.
bool holds(const FieldSet& fields, std::string_view key) {
  const auto* node = fields.if_contains(key);
  return node != nullptr && (members_at(*node, {}).empty() || find_at(*node, {itself}) != nullptr);
}

const FieldSet& below(const FieldSet& fields, std::string_view key) {
  static const FieldSet none;
  const auto* node = fields.if_contains(key);
  return node != nullptr ? members_at(*node, {}) : none;
}

/// Whether two list elements are one, by the members that `keys` names. A manifest may leave a key to its
/// default, which is known only for a port's protocol.
bool have_same_keys(const Json& first, const Json& second, const Json& keys) {
  return std::ranges::all_of(members_at(keys, {}), [&](const auto& key) {
    const auto& one = value_at(first, {key.key()});
    const auto& other = value_at(second, {key.key()});
    if (one.is_null() == other.is_null()) return one == other;
    return key.key() != "protocol" || (one.is_null() ? other : one) == "TCP";
  });
}

const Json* find_child(const Json& value, std::string_view key) {
  if (is_member(key)) {
    const auto* member = find_at(value, {key.substr(2)});
    return member != nullptr && !member->is_null() ? member : nullptr;
  }
  if (!is_element(key)) return nullptr;
  const auto wanted = parse_json(key.substr(2));
  const auto elements = items_at(value, {});
  const auto found = std::ranges::find_if(elements, [&](const Json& element) {
    return key.starts_with("v:") ? element == wanted : have_same_keys(element, wanted, wanted);
  });
  return found != elements.end() ? &*found : nullptr;
}

Json* find_child(Json& value, std::string_view key) {
  return const_cast<Json*>(find_child(std::as_const(value), key));
}

void erase_child(Json& value, std::string_view key) {
  if (is_member(key)) {
    erase_at(value, {key.substr(2)});
    return;
  }
  // kubectl lets a list repeat a key.
  while (const auto* element = find_child(value, key)) value.get_array().erase(element);
}

std::string describe_step(std::string_view key) {
  if (is_member(key)) return fmt::format(".{}", key.substr(2));
  if (!key.starts_with("k:")) return fmt::format("[={}]", cut(key, ":").after);
  const auto keys = parse_json(key.substr(2));
  std::vector<std::string> terms;
  for (const auto& [name, value] : members_at(keys, {})) {
    terms.push_back(fmt::format("{}={}", std::string_view{name}, to_json(value)));
  }
  return fmt::format("[{}]", join(terms, ","));
}

void describe_below(const FieldSet& fields, const std::string& prefix, std::set<std::string>& names) {
  for (const auto& [key, subtree] : fields) {
    if (key == itself) continue;
    const auto name = prefix + describe_step(key);
    if (holds(fields, key)) names.insert(name);
    describe_below(members_at(subtree, {}), name, names);
  }
}

/// The result has the manifest's elements in their order, and the others where they stood.
JsonArray merge_elements(const JsonArray& live, const JsonArray& manifest, const FieldSet& shape,
                         std::string_view sample_key) {
  const auto keys = parse_json(sample_key.substr(2));
  const auto find_in = [&](const JsonArray& list, const Json& element) {
    return std::ranges::find_if(list, [&](const Json& each) {
      return sample_key.starts_with("v:") ? each == element : have_same_keys(each, element, keys);
    });
  };
  FieldSet element_shape{{itself, FieldSet{}}};
  for (const auto& each : shape) unite(element_shape, members_at(each.value(), {}));

  JsonArray merged;
  const auto* next = manifest.begin();
  const auto take_until = [&](const Json* end) {
    for (; next < end; ++next) {
      const auto* existing = find_in(live, *next);
      merge(merged.emplace_back(existing != live.end() ? *existing : Json{}), *next, element_shape);
    }
  };
  for (const auto& element : live) {
    if (const auto* wanted = find_in(manifest, element); wanted != manifest.end()) {
      take_until(wanted + 1);
    } else {
      merged.push_back(element);
    }
  }
  take_until(manifest.end());
  return merged;
}

}  // namespace

std::span<const Json> managers_of(const Json& object) {
  return items_at(object, {"metadata", "managedFields"});
}

const FieldSet& fields_of(const Json& manager) {
  return members_at(manager, {"fieldsV1"});
}

void unite(FieldSet& fields, const FieldSet& more) {
  for (const auto& [key, subtree] : more) {
    const auto [existing, added] = fields.emplace(key, subtree);
    if (added || !existing->value().is_object()) continue;
    auto& ours = existing->value().get_object();
    const auto& theirs = members_at(subtree, {});
    if (ours.empty() != theirs.empty()) ours.emplace(itself, FieldSet{});
    unite(ours, theirs);
  }
}

void subtract(FieldSet& fields, const FieldSet& fewer) {
  for (const auto& [key, subtree] : fewer) {
    auto* node = fields.if_contains(key);
    if (node == nullptr || !node->is_object()) continue;
    subtract(node->get_object(), members_at(subtree, {}));
    if (node->get_object().empty()) fields.erase(key);
  }
}

bool touches(const FieldSet& fields, const FieldPath& path) {
  const auto* level = &fields;
  for (const auto& key : path) {
    if (!level->contains(key)) return false;
    level = &below(*level, key);
  }
  return true;
}

FieldSet present_in(const FieldSet& fields, const Json& manifest) {
  FieldSet present;
  for (const auto& [key, subtree] : fields) {
    const auto* child = key == itself ? &manifest : find_child(manifest, key);
    if (child == nullptr) continue;
    const auto& inside = members_at(subtree, {});
    if (auto part = present_in(inside, *child); inside.empty() || !part.empty()) {
      present[key] = std::move(part);
    }
  }
  return present;
}

FieldSet equal_in(const FieldSet& fields, const Json& first, const Json& second) {
  FieldSet equal;
  for (const auto& [key, subtree] : fields) {
    const auto* one = find_child(first, key);
    const auto* other = find_child(second, key);
    if (one == nullptr || other == nullptr || (key.starts_with("k:") && holds(fields, key))) continue;
    const auto& inside = members_at(subtree, {});
    if (auto part = equal_in(inside, *one, *other); inside.empty() ? *one == *other : !part.empty()) {
      equal[key] = std::move(part);
    }
  }
  return equal;
}

std::string describe(const FieldPath& path) {
  std::string name;
  for (const auto& key : path) name += describe_step(key);
  return name;
}

std::set<std::string> describe_all(const FieldSet& fields) {
  std::set<std::string> names;
  describe_below(fields, {}, names);
  return names;
}

const Json* find_field(const Json& object, const FieldPath& path) {
  const auto* value = &object;
  for (const auto& key : path) value = value != nullptr ? find_child(*value, key) : nullptr;
  return value;
}

void erase_field(Json& object, const FieldPath& path) {
  const auto* parent = find_field(object, {path.begin(), path.end() - 1});
  if (parent != nullptr) erase_child(*const_cast<Json*>(parent), path.back());
}

bool empties_any(const FieldSet& fields, const Json& manifest) {
  return std::ranges::any_of(fields, [&](const auto& field) {
    const auto& inside = members_at(field.value(), {});
    if (inside.size() == inside.count(itself)) return false;
    const auto* child = find_child(manifest, field.key());
    return child != nullptr &&
           (*child == JsonObject{} || *child == JsonArray{} || empties_any(inside, *child));
  });
}

void remove_dropped(Json& object, const FieldSet& ours, const FieldSet& theirs, const Json& manifest) {
  static const Json nothing;
  for (const auto& [key, subtree] : ours) {
    auto* child = find_child(object, key);
    if (child == nullptr) continue;
    const auto* wanted = find_child(manifest, key);
    // A list element goes even if someone else has set a field in it.
    const bool shared = is_member(key) ? theirs.contains(key) : holds(theirs, key);
    if (wanted != nullptr || shared) {
      remove_dropped(*child, members_at(subtree, {}), below(theirs, key),
                     wanted != nullptr ? *wanted : nothing);
    } else {
      erase_child(object, key);
    }
  }
}

void mark_open_mappings(FieldSet& shape, const Json& manifest, const Json& applied) {
  for (auto& field : shape) {
    const auto* written = find_child(manifest, field.key());
    const auto* stored = find_child(applied, field.key());
    if (written == nullptr || stored == nullptr || !field.value().is_object()) continue;
    auto& inside = field.value().get_object();
    if (*written == JsonObject{} && *stored != *written) inside.emplace(itself, FieldSet{});
    mark_open_mappings(inside, *written, *stored);
  }
}

void merge(Json& object, const Json& manifest, const FieldSet& shape) {
  if (object.is_object() && manifest.is_object()) {
    for (const auto& [name, value] : manifest.get_object()) {
      if (value.is_null()) continue;
      const auto key = fmt::format("f:{}", std::string_view{name});
      auto& member = object.get_object()[name];
      if (shape.contains(key) && below(shape, key).empty()) member = nullptr;
      merge(member, value, below(shape, key));
    }
    return;
  }
  const auto* sample = std::ranges::find_if(shape, [](const auto& each) { return is_element(each.key()); });
  if (object.is_array() && manifest.is_array() && sample != shape.end()) {
    object = merge_elements(object.get_array(), manifest.get_array(), shape, sample->key());
  } else {
    object = manifest;
  }
}

}  // namespace slipway::apply
