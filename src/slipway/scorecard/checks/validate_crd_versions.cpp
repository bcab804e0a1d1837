#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "slipway/base/text/text.hpp"
#include "slipway/scorecard/bundle/syntax.hpp"
#include "slipway/scorecard/checks/validation.hpp"

namespace slipway::scorecard {
namespace {

bool is_set(const Field& field) {
  return field.value().is_array() ? !field.value().get_array().empty() : !field.is_absent();
}

bool is_same_in_all(const std::vector<Field>& versions, std::string_view name) {
  return std::ranges::all_of(versions, [&](const Field& version) {
    const auto first = versions[0][name];
    return is_set(first) ? version[name].value() == first.value() : !is_set(version[name]);
  });
}

void validate_deprecation(const Field& version, const Findings& findings) {
  const auto warning = version["deprecationWarning"];
  if (warning.is_absent()) return;
  findings.require(version["deprecated"].is_true(), warning,
                   "only a deprecated version can have a deprecationWarning");
  const auto text = warning.text();
  findings.require(!text.empty() && text.size() <= 256 && is_printable_line(text), warning,
                   "a deprecationWarning must be one line of printable text, of 1 to 256 bytes");
}

/// Empty if the schema has no such field.
std::string type_at(Field schema, std::string_view path) {
  if (!path.starts_with('.') || path.find_first_of("[]") != std::string_view::npos) return {};
  for (const auto name : split(path.substr(1), '.')) {
    const auto properties = schema["properties"];
    schema = properties.is_absent() ? schema["additionalProperties"] : properties.at_key(name);
  }
  return schema["type"].text();
}

void validate_selectable(const Field& fields, const Field& schema, const Findings& findings) {
  std::set<std::string> paths;
  for (const auto& field : fields.elements()) {
    const auto path = field["jsonPath"].text();
    const auto require = [&](bool holds, std::string_view problem) {
      findings.require(holds, field, fmt::format("the selectable field \"{}\" {}", path, problem));
    };
    require(is_one_of(type_at(schema["openAPIV3Schema"], path), {"boolean", "integer", "string"}),
            "must be the path of a string, integer or boolean in the schema, such as .spec.size");
    require(!(path + ".").starts_with(".metadata."), "cannot be in metadata");
    require(paths.insert(path).second, "is listed twice");
  }
  findings.require(paths.size() <= 8, fields, "there can be at most 8 selectableFields");
}

/// v1beta1 has a place for what all versions share, and insists on it.
void validate_shared(const Field& spec, const std::vector<Field>& versions, const Findings& findings) {
  for (const auto& names : {std::pair{"validation", "schema"},
                            {"subresources", "subresources"},
                            {"additionalPrinterColumns", "additionalPrinterColumns"}}) {
    const auto shared = spec[names.first];
    if (std::ranges::none_of(versions, [&](const Field& version) { return is_set(version[names.second]); })) {
      continue;
    }
    findings.require(!is_set(shared), shared,
                     fmt::format("spec.{} excludes {} in a version", names.first, names.second));
    findings.require(!is_same_in_all(versions, names.second), versions[0][names.second],
                     fmt::format("all versions have the same {}, which v1beta1 wants in spec.{}",
                                 names.second, names.first));
  }
  validate_selectable(spec["selectableFields"], spec["validation"], findings);
}

}  // namespace

void validate_crd_versions(const Field& crd, const Findings& findings) {
  const auto versions = crd["spec"]["versions"].elements();
  for (const auto& version : versions) {
    validate_deprecation(version, findings);
    validate_selectable(version["selectableFields"], version["schema"], findings);
  }
  if (is_v1beta1(crd)) return validate_shared(crd["spec"], versions, findings);

  // The API server moves what all versions share out of them, and then looks for a schema beside the fields.
  const auto selects = [](const Field& version) { return is_set(version["selectableFields"]); };
  findings.require(
      std::ranges::none_of(versions, selects) ||
          is_same_in_all(versions, "schema") == is_same_in_all(versions, "selectableFields"),
      crd["spec"]["versions"],
      "all versions must have the same selectableFields if, and only if, they have the same schema");
}

}  // namespace slipway::scorecard
