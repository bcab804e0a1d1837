#include <fmt/core.h>

#include <set>

#include "slipway/base/text/text.hpp"
#include "slipway/kube/resource.hpp"
#include "slipway/kube/syntax.hpp"
#include "slipway/scorecard/bundle/manifest_file.hpp"
#include "slipway/scorecard/bundle/syntax.hpp"
#include "slipway/scorecard/checks/validation.hpp"

namespace slipway::scorecard {
namespace {

void validate_name(const Field& name, std::string_view path, const Findings& findings) {
  constexpr std::size_t longest_label_value = 63;
  findings.require(kube::is_dns_subdomain(name.text()) && name.text().size() <= longest_label_value, name,
                   fmt::format(R"({} "{}" is invalid: use up to 63 lower-case letters, digits, "-" and ".")",
                               path, name.text()));
}

void validate_required_fields(const Field& csv, const Findings& findings) {
  const auto spec = csv["spec"];
  const auto require_text = [&](const Field& field, std::string_view path) {
    findings.require(!field.text().empty(), field, fmt::format("the required field {} is missing", path));
  };
  findings.require(!kube::GroupVersion::parse(csv["apiVersion"].text()).version.empty(), csv["apiVersion"],
                   "the required field apiVersion is missing, or has no version");
  require_text(spec["displayName"], "spec.displayName");
  require_text(spec["install"]["strategy"], "spec.install.strategy");
  const auto strategy = spec["install"]["spec"];
  const bool has_permissions =
      !strategy["permissions"].is_absent() || !strategy["clusterPermissions"].is_absent();
  findings.require(!has_permissions || !strategy["deployments"].is_absent(), strategy,
                   "the required field spec.install.spec.deployments is missing");

  const auto oldest = spec["minKubeVersion"];
  if (trim(oldest.text()).empty()) {
    findings.warning(
        oldest,
        "spec.minKubeVersion is not set, so the operator claims to run on every release of Kubernetes");
  } else {
    findings.require(
        is_semver(oldest.text()), oldest,
        fmt::format("spec.minKubeVersion \"{}\" is not a whole version, such as 1.28.0", oldest.text()));
  }
}

void validate_install_modes(const Field& spec, const Findings& findings) {
  const auto modes = spec["installModes"];
  bool any = false;
  bool all_namespaces_alone = true;
  for (const auto& mode : modes.elements()) {
    any = any || mode["supported"].is_true();
    if (mode["supported"].is_true() != (mode["type"].text() == "AllNamespaces")) all_namespaces_alone = false;
  }
  findings.require(any, modes, "spec.installModes has no mode that is supported");
  for (const auto& webhook : spec["webhookdefinitions"].elements()) {
    findings.require(webhook["conversionCRDs"].elements().empty() || all_namespaces_alone,
                     webhook["conversionCRDs"],
                     "with a conversion webhook, AllNamespaces must be the only supported install mode");
  }
}

void validate_annotation_names(const Field& annotations, const Findings& findings) {
  for (const auto& [key, value] : annotations.text_map()) {
    for (const auto* known : {"olm.skipRange", "olm.operatorGroup", "olm.operatorNamespace",
                              "olm.targetNamespaces", "olm.providedAPIs"}) {
      if (key != known && to_lower(key) == to_lower(known)) {
        findings.error(annotations.at_key(key),
                       fmt::format("the annotation {} must be spelled {}", key, known));
      }
    }
    if (key == "olm.properties") {
      findings.warning(annotations.at_key(key),
                       "the annotation olm.properties belongs in metadata/properties.yaml");
    }
  }
}

std::map<Api, Field> provided_apis(const Manifests& manifests, const Findings& findings) {
  std::map<Api, Field> provided;
  for (const auto& entry : manifests.owned()) {
    const auto name = entry["name"];
    findings.require(contains(name.text(), "."), name,
                     fmt::format("the owned CRD's name \"{}\" is not PLURAL.GROUP", name.text()));
    if (contains(name.text(), ".")) provided.emplace(Api::of_owned(entry), entry);
  }
  for (const auto& entry : manifests.csv()["spec"]["apiservicedefinitions"]["owned"].elements()) {
    provided.emplace(Api{entry["group"].text(), entry["version"].text(), entry["kind"].text()}, entry);
  }
  return provided;
}

void validate_examples(const Manifests& manifests, const Findings& findings) {
  const auto annotations = manifests.csv()["metadata"]["annotations"];
  const auto has = [&](std::string_view key) { return members_at(annotations.value(), {}).contains(key); };
  if (!has("alm-examples") && !has("olm.examples")) {
    return findings.warning(annotations, "there is no annotation alm-examples");
  }
  if (has("alm-examples") && has("olm.examples")) {
    findings.warning(annotations, "olm.examples is ignored beside alm-examples");
  }

  const auto* key = has("alm-examples") ? "alm-examples" : "olm.examples";
  std::vector<Example> examples;
  try {
    examples = manifests.examples(key);
  } catch (const Error& error) {
    return findings.error(manifests.annotation(key),
                          cut(error.message(), " (" + manifests.csv_name() + ", ").before);
  }
  try {
    require_old_yaml(manifests.annotation(key).text(), key);
  } catch (const Error& error) {
    return findings.error(manifests.annotation(key), fmt::format("{}; {}", error.message(), error.hint()));
  }
  const auto provided = provided_apis(manifests, findings);
  std::set<Api> shown;
  for (const auto& example : examples) {
    shown.insert(example.api);
    findings.require(provided.contains(example.api), manifests.annotation(key),
                     fmt::format("the example {} is a {}, which the operator does not provide", example.name,
                                 example.api.to_string()));
  }
  for (const auto& [api, entry] : provided) {
    if (!shown.contains(api)) findings.warning(entry, api.to_string() + " has no example");
  }
}

}  // namespace

void validate_csv(const Manifests& manifests, const Findings& findings) {
  const auto csv = manifests.csv();
  validate_name(csv["metadata"]["name"], "metadata.name", findings);
  if (const auto replaces = csv["spec"]["replaces"]; !replaces.text().empty()) {
    validate_name(replaces, "spec.replaces", findings);
  }
  validate_required_fields(csv, findings);
  validate_install_modes(csv["spec"], findings);
  validate_annotation_names(csv["metadata"]["annotations"], findings);
  validate_examples(manifests, findings);
}

}  // namespace slipway::scorecard
