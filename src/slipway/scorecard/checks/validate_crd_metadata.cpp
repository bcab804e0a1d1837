#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/text/text.hpp"
#include "slipway/kube/resource.hpp"
#include "slipway/kube/syntax.hpp"
#include "slipway/scorecard/bundle/manifest_file.hpp"
#include "slipway/scorecard/checks/validation.hpp"

namespace slipway::scorecard {
namespace {

constexpr auto allowed = R"(up to 63 letters, digits and inner "-", "_" or ".")";

std::string bad_key(std::string_view what, std::string_view key) {
  return fmt::format("the {} \"{}\" must be {}, with or without DOMAIN/ before them", what, key, allowed);
}

void validate_labels(const Field& labels, const Findings& findings) {
  for (const auto& [key, value] : labels.text_map()) {
    findings.require(kube::is_label_key(key), labels.at_key(key), bad_key("label", key));
    findings.require(kube::is_label_value(value), labels.at_key(key),
                     fmt::format("the value \"{}\" of the label {} must be {}", value, key, allowed));
  }
}

void validate_crd_annotations(const Field& annotations, const Findings& findings) {
  constexpr std::size_t limit = mebibyte / 4;
  std::size_t size = 0;
  for (const auto& [key, value] : annotations.text_map()) {
    findings.require(kube::is_label_key(to_lower(key)), annotations.at_key(key), bad_key("annotation", key));
    size += key.size() + value.size();
  }
  findings.require(size <= limit, annotations,
                   fmt::format("the annotations take {} bytes, and the limit is {}", size, limit));
}

void validate_finalizers(const Field& finalizers, const Findings& findings) {
  for (const auto& name : finalizers.elements()) {
    findings.require(kube::is_label_key(name.text()), name, bad_key("finalizer", name.text()));
  }
  const auto names = finalizers.texts();
  findings.require(
      std::ranges::count(names, "orphan") == 0 || std::ranges::count(names, "foregroundDeletion") == 0,
      finalizers, "the finalizers orphan and foregroundDeletion exclude each other");
}

void validate_owners(const Field& owners, const Findings& findings) {
  int controllers = 0;
  for (const auto& owner : owners.elements()) {
    const auto api_version = owner["apiVersion"].text();
    const auto api = kube::GroupVersion::parse(api_version);
    findings.require(is_api_version(api_version) && !api.version.empty(), owner,
                     "an owner reference needs an apiVersion, such as apps/v1");
    for (const auto* name : {"kind", "name", "uid"}) {
      findings.require(!owner[name].text().empty(), owner,
                       fmt::format("an owner reference needs a {}", name));
    }
    findings.require(api.to_string() != "v1" || owner["kind"].text() != "Event", owner,
                     "an Event cannot be an owner");
    if (owner["controller"].is_true()) ++controllers;
  }
  findings.require(controllers <= 1, owners, "only one owner can be the controller");
}

void validate_managers(const Field& entries, const Findings& findings) {
  for (const auto& entry : entries.elements()) {
    findings.require(is_one_of(entry["operation"].text(), {"Apply", "Update"}), entry["operation"],
                     "metadata.managedFields.operation must be Apply or Update");
    findings.require(is_one_of(entry["fieldsType"].text(), {"", "FieldsV1"}), entry["fieldsType"],
                     "metadata.managedFields.fieldsType must be FieldsV1");
  }
}

}  // namespace

void validate_crd_metadata(const Field& crd, const Findings& findings) {
  const auto metadata = crd["metadata"];
  const auto expected = crd["spec"]["names"]["plural"].text() + "." + crd["spec"]["group"].text();
  const auto name = metadata["name"];
  findings.require(name.text() == expected, name, fmt::format("metadata.name must be \"{}\"", expected));
  findings.require(name.text().size() <= 253, name, "metadata.name is longer than 253 characters");
  findings.require(is_one_of(metadata["generateName"].text(), {"", expected}), metadata["generateName"],
                   "metadata.generateName must be left out, since a CRD's name is fixed");
  findings.require(metadata["namespace"].text().empty(), metadata["namespace"],
                   "metadata.namespace must be left out, since a CRD is in none");
  findings.require(integer_at(metadata["generation"].value(), {}).value_or(0) >= 0, metadata["generation"],
                   "metadata.generation cannot be negative");
  validate_labels(metadata["labels"], findings);
  validate_crd_annotations(metadata["annotations"], findings);
  validate_finalizers(metadata["finalizers"], findings);
  validate_owners(metadata["ownerReferences"], findings);
  validate_managers(metadata["managedFields"], findings);
}

}  // namespace slipway::scorecard
