#include "slipway/apply/schema_defaults.hpp"

#include <string>
#include <vector>

namespace slipway::apply {

const Json& schema_in(const Json& crd, std::string_view version) {
  static const Json none;
  for (const auto& each : items_at(crd, {"spec", "versions"})) {
    if (text_at(each, {"name"}) == version) return value_at(each, {"schema", "openAPIV3Schema"});
  }
  return none;
}

void apply_defaults(Json& value, const Json& schema) {
  if (auto* elements = value.if_array()) {
    for (auto& element : *elements) apply_defaults(element, value_at(schema, {"items"}));
  }
  auto* members = value.if_object();
  if (members == nullptr || !schema.is_object()) return;
  const auto schema_of = [&](std::string_view name) -> const Json& {
    const auto* named = find_at(schema, {"properties", name});
    return named != nullptr ? *named : value_at(schema, {"additionalProperties"});
  };

  std::vector<std::string> blanks;
  for (const auto& member : *members) {
    const auto& rules = schema_of(member.key());
    if (member.value().is_null() && rules.is_object() && !flag_at(rules, {"nullable"})) {
      blanks.emplace_back(member.key());
    }
  }
  for (const auto& name : blanks) erase_at(value, {name});
  for (const auto& [name, rules] : members_at(schema, {"properties"})) {
    if (const auto* fallback = find_at(rules, {"default"})) members->emplace(name, *fallback);
  }
  for (auto& member : *members) apply_defaults(member.value(), schema_of(member.key()));
}

}  // namespace slipway::apply
