#include "slipway/scorecard/bundle/shapes.hpp"

#include <fmt/core.h>

#include <map>
#include <utility>

#include "slipway/base/duration.hpp"
#include "slipway/base/text/encoding.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/kube/syntax.hpp"
#include "slipway/scorecard/bundle/syntax.hpp"

namespace slipway::scorecard {
namespace {

struct Member {
  std::string_view name;
  std::string_view type;
  bool is_inlined = false;
};

/// A type's members, by their names in lower case.
using Members = std::map<std::string, Member, std::less<>>;
using Types = std::map<std::string_view, Members>;

Types parse_table() {
  Types types;
  Members* current = nullptr;
  for (const auto line : split(shape_table(), '\n')) {
    const auto [name, members, has_members] = cut(line, " ");
    if (!name.empty()) current = &types[name];
    for (const auto word : split(trim(members), ' ')) {
      const bool is_inlined = word.starts_with('+');
      const auto member = cut(word.substr(is_inlined ? 1 : 0), ":");
      if (current != nullptr) {
        current->emplace(to_lower(member.before),
                         Member{member.before, member.found ? member.after : "string", is_inlined});
      }
    }
  }
  return types;
}

/// How forgiving Go's decoder is at one place, and at all below it.
struct Leniency {
  bool makes_strings = true;
  bool ignores_case = true;
};

bool is_int32(const Json& value) {
  return value.is_int64() && std::in_range<std::int32_t>(value.get_int64());
}

bool is_base64(const Json& value) {
  const auto text = text_at(value, {});
  return value.is_string() && text.find_first_of(" \t") == std::string::npos && from_base64(text);
}

bool is_time(const Json& value) try {
  parse_timestamp(text_at(value, {}));
  return true;
} catch (const Error&) {
  return false;
}

/// What was expected, if `value` is not that.
std::string_view mismatch(const Json& value, std::string_view type, Leniency leniency) {
  const auto unless = [](bool fits, std::string_view expected) { return fits ? "" : expected; };
  if (type == "any") return "";
  if (type == "string" && !value.is_primitive()) return "a string";
  if (type == "string") return unless(value.is_string() || leniency.makes_strings, "a string, in quotes");
  if (type == "base64") return unless(is_base64(value), "base64");
  if (type == "bool") return unless(value.is_bool(), "true or false");
  if (type == "int") return unless(is_int32(value), "a whole number of 32 bits");
  if (type == "long") return unless(value.is_int64(), "a whole number of 64 bits");
  if (type == "number") return unless(value.is_number(), "a number");
  if (type == "intOrString") {
    return unless(is_int32(value) || value.is_string(), "a whole number of 32 bits or a string");
  }
  if (type == "quantity") {
    return unless(value.is_number() || kube::is_quantity(text_at(value, {})), "a quantity such as 128Mi");
  }
  if (type == "time") return unless(is_time(value), "a time such as 2026-01-02T15:04:05Z");
  if (type == "looseVersion") {
    return unless(is_loose_semver(text_at(value, {})), "a version in a string, such as 1.2.0");
  }
  if (type == "SchemaOrBool") return unless(value.is_object() || value.is_bool(), "a schema, true or false");
  if (type == "SchemaOrList" || type == "SchemaOrNames") return "";
  return type.starts_with("[]") ? unless(value.is_array(), "a list") : unless(value.is_object(), "a mapping");
}

/// A member of a schema that takes several forms has a decoder of its own, which is strict.
std::string_view form_of(const Json& value, std::string_view type) {
  if (!value.is_array()) return "JSONSchemaProps";
  return type == "SchemaOrNames" ? "[]string" : "[]JSONSchemaProps";
}

void check(const Field& field, std::string_view type, Leniency leniency, std::string& path) {
  static const auto types = parse_table();
  if (field.is_absent() && type != "looseVersion") return;
  if (const auto expected = mismatch(field.value(), type, leniency); !expected.empty()) {
    const auto found = field.value().is_primitive() ? to_json(field.value()).substr(0, 60)
                                                    : std::string{describe_type(field.value())};
    throw error_at(field.location(),
                   fmt::format("{} must be {}, not {}", path.empty() ? "the document" : path.substr(1),
                               expected, found));
  }
  if (type.starts_with("SchemaOr")) {
    type = form_of(field.value(), type);
    leniency = {.makes_strings = false, .ignores_case = false};
  }

  const auto descend = [&](const Field& child, const Member& as, const std::string& step) {
    path += step;
    check(child, as.type, {leniency.makes_strings && !as.is_inlined, leniency.ignores_case}, path);
    path.resize(path.size() - step.size());
  };
  if (type.starts_with("[]")) {
    std::size_t index = 0;
    for (const auto& element : field.elements()) {
      descend(element, {.type = type.substr(2)}, fmt::format("[{}]", index++));
    }
  }
  const auto known = types.find(type);
  for (const auto& member : members_at(field.value(), {})) {
    const std::string key = member.key();
    if (type.starts_with("{}")) descend(field.at_key(key), {.type = type.substr(2)}, "." + key);
    if (known == types.end()) continue;
    const auto declared = known->second.find(to_lower(key));
    if (declared != known->second.end() && (leniency.ignores_case || declared->second.name == key)) {
      descend(field.at_key(key), declared->second, "." + key);
    }
  }
}

}  // namespace

void require_shape(const Field& value, std::string_view type) {
  std::string path;
  check(value, type, {}, path);
}

}  // namespace slipway::scorecard
