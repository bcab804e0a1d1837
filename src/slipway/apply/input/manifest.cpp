#include "slipway/apply/input/manifest.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/hints.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/kube/resource.hpp"

namespace slipway::apply {
namespace {

using document::error_at;
using document::Node;

void require_mapping(const Node& node, std::string_view what) {
  if (node.value().is_object()) return;
  throw error_at(node.location(),
                 fmt::format("{} must be a mapping, not {}", what, describe_type(node.value())));
}

[[noreturn]] void fail_missing(const Node& parent, std::string_view key, std::string_view shown_as) {
  for (const auto& member : members_at(parent.value(), {})) {
    if (member.key() != key && to_lower(member.key()) == to_lower(key)) {
      throw error_at(parent[member.key()].location(), fmt::format("this object has no {}", shown_as),
                     fmt::format("Kubernetes reads keys by their letter case: write \"{}\"", key));
    }
  }
  throw error_at(parent[key].location(), fmt::format("this object has no {}", shown_as), "add it");
}

void require_text(const Node& node, std::string_view what) {
  if (node.value().is_string() || node.value().is_null()) return;
  throw error_at(node.location(),
                 fmt::format("{} must be a string, not {}", what, describe_type(node.value())),
                 node.value().is_structured() ? "" : "put the value in quotes");
}

/// A member that becomes part of the object's URL.
std::string path_segment(const Node& metadata, std::string_view key) {
  const auto what = fmt::format("metadata.{}", key);
  require_text(metadata[key], what);
  auto text = text_at(metadata.value(), {key});
  if (text == "." || text == ".." || text.find_first_of("/%") != std::string::npos) {
    throw error_at(metadata[key].location(), fmt::format("\"{}\" cannot be {}", text, what),
                   R"(a name holds no "/" or "%", and is not "." or "..")");
  }
  return text;
}

std::string required_text(const Node& object, std::string_view key) {
  require_text(object[key], key);
  auto text = text_at(object.value(), {key});
  if (text.empty()) fail_missing(object, key, key);
  return text;
}

void check_string_map(const Node& map, std::string_view entry) {
  if (map.value().is_null()) return;
  require_mapping(map, fmt::format("{}s", entry));
  for (const auto& member : map.value().get_object()) {
    if (!member.value().is_string()) {
      require_text(map[member.key()], fmt::format("the {} \"{}\"", entry, std::string_view{member.key()}));
    }
  }
}

void check_metadata(const Node& metadata) {
  check_string_map(metadata["labels"], "label");
  check_string_map(metadata["annotations"], "annotation");
}

/// Built-in kinds hold more labels in their templates and selectors. Of other kinds nothing is known.
void check_nested_labels(const kube::ObjectRef& ref, const Node& spec) {
  if (!is_one_of(ref.group, {"", "apps", "batch", "policy"}) || !spec.value().is_object()) return;
  const bool plain_selector = ref.is("", "Service") || ref.is("", "ReplicationController");
  check_string_map(plain_selector ? spec["selector"] : spec["selector"]["matchLabels"], "label");
  check_string_map(spec["nodeSelector"], "label");
  auto templates = spec["volumeClaimTemplates"].elements();
  templates.insert(templates.end(), {spec["template"], spec["jobTemplate"]});
  for (const auto& each : templates) {
    check_metadata(each["metadata"]);
    check_nested_labels(ref, each["spec"]);
  }
}

/// kubectl takes anything with `items` for a list, and so loses an object that has a field of that name.
bool is_list(const Node& node) {
  if (!node.has("items")) return false;
  const auto kind = text_at(node.value(), {"kind"});
  const bool named = node["metadata"].has("name") || node["metadata"].has("generateName");
  return kind == "List" || (!named && (kind.empty() || kind.ends_with("List")));
}

bool is_kustomization(const Node& node) {
  return text_at(node.value(), {"apiVersion"}).starts_with("kustomize.config.k8s.io/") ||
         (!node.has("kind") && node.has("resources"));
}

}  // namespace

void for_each_object(const Node& root, const std::function<void(const Node&)>& visit) {
  if (!is_list(root)) return visit(root);
  const auto items = root["items"];
  if (!items.value().is_array() && !items.value().is_null()) {
    throw error_at(items.location(),
                   fmt::format("items must be a list, not {}", describe_type(items.value())));
  }
  const auto kind = text_at(root.value(), {"kind"});
  for (const auto& item : items.elements()) {
    if (is_list(item)) throw error_at(item.location(), "a List cannot hold a List", "move its items up");
    if (kind.size() <= 4 || !item.value().is_object() || item.has("kind") || item.has("apiVersion")) {
      visit(item);
      continue;
    }
    // The items of a typed list, as the API server writes it, go without kind and version.
    document::Document typed{item};
    typed.add("apiVersion", root["apiVersion"].value());
    typed.add("kind", Json(kind.substr(0, kind.size() - 4)));
    visit(typed.root());
  }
}

Manifest read_manifest(const Node& object, const Progress& progress) {
  if (!object.value().is_object()) {
    throw error_at(object.location(),
                   fmt::format("expected a Kubernetes object, not {}", describe_type(object.value())),
                   "each document needs apiVersion, kind and metadata; put \"---\" between objects");
  }
  if (is_kustomization(object)) {
    throw error_at(object.location(), "this is a kustomization", hint_for(Cause::kustomization_as_manifest));
  }
  const auto metadata = object["metadata"];
  Manifest manifest{.api_version = required_text(object, "apiVersion"),
                    .location = object.location(),
                    .api_version_line = object["apiVersion"].location().line,
                    .kind_line = object["kind"].location().line,
                    .namespace_line = metadata["namespace"].location().line};
  manifest.ref.group = kube::GroupVersion::parse(manifest.api_version).group;
  manifest.ref.kind = required_text(object, "kind");

  if (metadata.value().is_null()) fail_missing(object, "metadata", "metadata.name");
  require_mapping(metadata, "metadata");
  manifest.ref.name = path_segment(metadata, "name");
  manifest.ref.namespace_name = path_segment(metadata, "namespace");
  if (manifest.ref.name.empty() && path_segment(metadata, "generateName").empty()) {
    fail_missing(metadata, "name", "metadata.name");
  }
  check_metadata(metadata);
  check_nested_labels(manifest.ref, object["spec"]);
  if (manifest.ref.is("", "Secret") || manifest.ref.is("", "ConfigMap")) {
    // The server's own complaint would quote a Secret's value.
    for (const auto* field : {"data", "stringData"}) {
      check_string_map(object[field], fmt::format("{} value", field));
    }
  }

  if (metadata.has("managedFields")) {
    progress.warning(fmt::format("{}: metadata.managedFields belongs to the server and is not sent",
                                 metadata["managedFields"].location().to_string()));
    Json cleaned = object.value();
    erase_at(cleaned, {"metadata", "managedFields"});
    manifest.body = to_json(cleaned);
  } else {
    manifest.body = to_json(object.value());
  }
  manifest.body.shrink_to_fit();
  return manifest;
}

}  // namespace slipway::apply
