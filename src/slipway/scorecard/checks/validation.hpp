#pragma once

#include "slipway/scorecard/bundle.hpp"
#include "slipway/scorecard/bundle/manifests.hpp"
#include "slipway/scorecard/result.hpp"

// The test olm-bundle-validation, and its parts.
namespace slipway::scorecard {

/// `loaded` are the manifests as the other tests found them. Throws `Error` if those that the annotations
/// name cannot be loaded.
void validate_bundle(const Bundle& bundle, const Manifests& loaded, Result& result);

/// Writes what is wrong with one object into a result. A warning becomes a suggestion.
class Findings {
 public:
  Findings(Result& result, std::string object) : result_{result}, object_{std::move(object)} {}

  void error(const Field& place, std::string_view text) const {
    result_.fail("Error: " + located(text, object_, place));
  }
  void warning(const Field& place, std::string_view text) const {
    result_.suggestions.push_back("Warning: " + located(text, object_, place));
  }
  void require(bool holds, const Field& place, std::string_view text) const {
    if (!holds) error(place, text);
  }

 private:
  Result& result_;
  std::string object_;
};

constexpr std::string_view empty_document_warning =
    "operator-sdk and OLM's own tools see only this file's empty first document: "
    R"(remove the "---" above this)";

void validate_layout(const Path& root, Result& result);
void validate_csv(const Manifests& manifests, const Findings& findings);

// The API server's rules for a new CRD, but for those about its schemas and its status.
void validate_crd_metadata(const Field& crd, const Findings& findings);
void validate_crd(const Field& crd, const Findings& findings);
/// Deprecation, selectable fields, and what versions may share.
void validate_crd_versions(const Field& crd, const Findings& findings);

}  // namespace slipway::scorecard
