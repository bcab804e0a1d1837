#include "slipway/scorecard/shapes.hpp"

#include <fmt/core.h>

#include <cmath>
#include <map>

#include "slipway/base/duration.hpp"
#include "slipway/base/text.hpp"
#include "slipway/kube/syntax.hpp"
#include "slipway/scorecard/syntax.hpp"

namespace slipway::scorecard {
namespace {

/// A type's members, by their names in lower case.
using Members = std::map<std::string, std::string_view, std::less<>>;
using Types = std::map<std::string_view, Members>;

Types parse_table() {
  Types types;
  Members* current = nullptr;
  for (const auto line : split(shape_table(), '\n')) {
    const auto [name, members, has_members] = cut(line, " ");
    if (!name.empty()) current = &types[name];
    for (const auto word : split(trim(members), ' ')) {
      const auto member = cut(word, ":");
      if (current != nullptr) {
        current->emplace(to_lower(member.before), member.found ? member.after : "string");
      }
    }
  }
  return types;
}

bool is_integer(const Json& value) {
  return value.is_int64() || (value.is_double() && std::trunc(value.get_double()) == value.get_double());
}

bool is_time(const Json& value) try {
  parse_timestamp(text_at(value, {}));
  return true;
} catch (const Error&) {
  return false;
}

/// What was expected, if `value` is not that.
std::string_view mismatch(const Json& value, std::string_view type) {
  const auto unless = [](bool fits, std::string_view expected) { return fits ? "" : expected; };
  if (type == "any") return "";
  if (type == "string") return unless(value.is_primitive(), "a string");
  if (type == "bool") return unless(value.is_bool(), "true or false");
  if (type == "int") return unless(is_integer(value), "a whole number");
  if (type == "number") return unless(value.is_number(), "a number");
  if (type == "intOrString") {
    return unless(is_integer(value) || value.is_string(), "a whole number or a string");
  }
  if (type == "quantity") {
    return unless(value.is_number() || kube::is_quantity(text_at(value, {})), "a quantity such as 128Mi");
  }
  if (type == "time") return unless(is_time(value), "a time such as 2026-01-02T15:04:05Z");
  if (type == "looseVersion") {
    return unless(is_loose_semver(text_at(value, {})), "a version in a string, such as 1.2.0");
  }
  if (type == "SchemaOrBool") return unless(value.is_object() || value.is_bool(), "a schema, true or false");
  if (type == "SchemaOrList") return "";
  return type.starts_with("[]") ? unless(value.is_array(), "a list") : unless(value.is_object(), "a mapping");
}

void check(const Field& field, std::string_view type, std::string& path) {
  static const auto types = parse_table();
  if (field.is_absent()) return;
  if (const auto expected = mismatch(field.value(), type); !expected.empty()) {
    const auto found = field.value().is_primitive() ? to_json(field.value()).substr(0, 60)
                                                    : std::string{describe_type(field.value())};
    throw error_at(field.location(),
                   fmt::format("{} must be {}, not {}", path.empty() ? "the document" : path.substr(1),
                               expected, found));
  }
  if (type.starts_with("SchemaOr")) type = field.value().is_array() ? "[]JSONSchemaProps" : "JSONSchemaProps";

  const auto descend = [&](const Field& child, std::string_view child_type, const std::string& step) {
    path += step;
    check(child, child_type, path);
    path.resize(path.size() - step.size());
  };
  if (type.starts_with("[]")) {
    std::size_t index = 0;
    for (const auto& element : field.elements()) {
      descend(element, type.substr(2), fmt::format("[{}]", index++));
    }
  }
  const auto known = types.find(type);
  for (const auto& member : members_at(field.value(), {})) {
    const std::string key = member.key();
    if (type.starts_with("{}")) descend(field.at_key(key), type.substr(2), "." + key);
    if (known == types.end()) continue;
    if (const auto declared = known->second.find(to_lower(key)); declared != known->second.end()) {
      descend(field.at_key(key), declared->second, "." + key);
    }
  }
}

}  // namespace

void require_shape(const Field& value, std::string_view type) {
  std::string path;
  check(value, type, path);
}

}  // namespace slipway::scorecard
