#include <fmt/core.h>

#include "slipway/scorecard/bundle/manifest_file.hpp"
#include "slipway/scorecard/bundle/shapes.hpp"
#include "slipway/scorecard/bundle/syntax.hpp"
#include "slipway/scorecard/checks/cel/cel.hpp"
#include "slipway/scorecard/checks/validation.hpp"

namespace slipway::scorecard {
namespace {

void validate_annotations(const Field& annotations, std::string_view media_type, const Findings& findings) {
  const auto values = annotations.text_map();
  const auto key = [](std::string_view name) {
    return fmt::format("operators.operatorframework.io.bundle.{}.v1", name);
  };
  for (const auto* name : {"mediatype", "manifests", "metadata", "package", "channels"}) {
    findings.require(values.contains(key(name)), annotations,
                     fmt::format("Missing annotation \"{}\"", key(name)));
  }
  for (const auto* name : {"channels", "channel.default"}) {
    const auto field = annotations.at_key(key(name));
    findings.require(!values.contains(key(name)) || !field.text().empty(), field,
                     fmt::format("the annotation \"{}\" is empty", key(name)));
  }
  const auto type = annotations.at_key(key("mediatype"));
  findings.require(!values.contains(key("mediatype")) || type.text() == media_type, type,
                   fmt::format(R"(the annotation "{}" must be "{}" for these manifests, not "{}")",
                               key("mediatype"), media_type, type.text()));
}

void validate_rule(const Field& rule, const Findings& findings) try {
  check_cel_rule(rule.text());
} catch (const Error& error) {
  findings.error(rule, "the CEL rule does not compile: " + error.message());
}

void validate_dependency(const Field& dependency, const Findings& findings) {
  const auto type = dependency["type"].text();
  const auto value = dependency["value"];
  const auto require_text = [&](const Field& parent, std::string_view name) {
    auto text = text_at(parent[name].value(), {});
    findings.require(!text.empty(), parent[name],
                     fmt::format("a dependency of type {} needs a string for {}", type, name));
    return text;
  };
  if (type == "olm.gvk") {
    for (const auto* name : {"group", "version", "kind"}) require_text(value, name);
  } else if (type == "olm.package") {
    require_text(value, "packageName");
    const auto range = require_text(value, "version");
    findings.require(range.empty() || is_semver_range(range), value["version"],
                     fmt::format("\"{}\" is not a semver range, such as >=1.2.0", range));
  } else if (type == "olm.label") {
    require_text(value, "label");
  } else if (type == "olm.constraint") {
    if (!require_text(value["cel"], "rule").empty()) validate_rule(value["cel"]["rule"], findings);
    const auto message = value["failureMessage"];
    findings.require(message.is_absent() || message.value().is_string(), message,
                     "a failureMessage must be a string");
  } else {
    findings.error(dependency, fmt::format("\"{}\" is not a type of dependency", type));
  }
}

/// False if OLM passes over the file.
bool validate_dependencies(const Field& content, const Findings& findings) {
  if (content["dependencies"].is_absent()) return false;
  try {
    require_shape(content, "Dependencies");
  } catch (const Error& error) {
    findings.warning(content["dependencies"], "these dependencies are ignored: " + error.message());
    return false;
  }
  const auto list = content["dependencies"].elements();
  for (const auto& dependency : list) validate_dependency(dependency, findings);
  return !list.empty();
}

std::optional<document::Document> read_if_possible(const Path& file) try {
  return read_first_document(read_file(file), file.parent_path().filename() / file.filename());
} catch (const Error&) {
  return std::nullopt;
}

std::string_view media_type_of(const Path& manifests) {
  const auto chart = read_if_possible(manifests / "Chart.yaml");
  return chart && !Field{chart->root()}["name"].text().empty() ? "helm" : "registry+v1";
}

}  // namespace

void validate_layout(const Path& root, Result& result) {
  bool complete = true;
  for (const auto* name : {"manifests", "metadata"}) {
    if (std::filesystem::is_directory(root / name)) continue;
    result.fail(fmt::format("Error: the bundle has no directory {}/", name));
    complete = false;
  }
  if (!complete) return;

  // The files are known by their content, and the first of each kind counts.
  const Findings findings{result, "the bundle's metadata"};
  bool has_annotations = false;
  bool has_dependencies = false;
  for (const auto& file : list_directory(root / "metadata")) {
    const auto document = read_if_possible(file);
    if (!document) continue;
    const Field content{document->root()};
    if (content["annotations"].value().is_object() && !std::exchange(has_annotations, true)) {
      validate_annotations(content["annotations"], media_type_of(root / "manifests"), findings);
    } else if (!has_dependencies && validate_dependencies(content, findings)) {
      has_dependencies = true;
    } else {
      continue;
    }
    if (follows_empty_document(content, read_file(file))) findings.warning(content, empty_document_warning);
  }
  if (!has_annotations) result.fail("Error: no file in metadata/ has annotations");
}

}  // namespace slipway::scorecard
