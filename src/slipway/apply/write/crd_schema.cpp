#include "slipway/apply/write/crd_schema.hpp"

#include <fmt/core.h>

#include <string>
#include <vector>

#include "slipway/base/error.hpp"
#include "slipway/base/text/text.hpp"

namespace slipway::apply {
namespace {

const Json& schema_of_member(const Json& schema, std::string_view name) {
  const auto* named = find_at(schema, {"properties", name});
  return named != nullptr ? *named : value_at(schema, {"additionalProperties"});
}

void require_declared_below(const Json& value, const Json& schema, const std::string& path) {
  if (!schema.is_object()) return;
  const auto elements = items_at(value, {});
  for (std::size_t index = 0; index < elements.size(); ++index) {
    require_declared_below(elements[index], value_at(schema, {"items"}), fmt::format("{}[{}]", path, index));
  }
  const bool is_resource = path.empty() || flag_at(schema, {"x-kubernetes-embedded-resource"});
  const bool is_closed = !members_at(schema, {"properties"}).empty() &&
                         !flag_at(schema, {"x-kubernetes-preserve-unknown-fields"});
  for (const auto& member : members_at(value, {})) {
    const std::string_view name = member.key();
    if (is_resource && is_one_of(name, {"apiVersion", "kind", "metadata"})) continue;
    const auto field = fmt::format("{}.{}", path, name);
    const auto& rules = schema_of_member(schema, name);
    if (is_closed && rules.is_null() && !member.value().is_null()) {
      throw Error{field + ": field not declared in schema", "remove it, or add it to the input's CRD"};
    }
    require_declared_below(member.value(), rules, field);
  }
}

}  // namespace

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

  std::vector<std::string> blanks;
  for (const auto& member : *members) {
    const auto& rules = schema_of_member(schema, member.key());
    if (member.value().is_null() && rules.is_object() && !flag_at(rules, {"nullable"})) {
      blanks.emplace_back(member.key());
    }
  }
  for (const auto& name : blanks) erase_at(value, {name});
  for (const auto& [name, rules] : members_at(schema, {"properties"})) {
    if (const auto* fallback = find_at(rules, {"default"})) members->emplace(name, *fallback);
  }
  for (auto& member : *members) apply_defaults(member.value(), schema_of_member(schema, member.key()));
}

void require_declared_fields(const Json& object, const Json& schema) {
  require_declared_below(object, schema, {});
}

}  // namespace slipway::apply
