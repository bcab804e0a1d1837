#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "slipway/base/text/text.hpp"
#include "slipway/kube/syntax.hpp"
#include "slipway/scorecard/bundle/syntax.hpp"
#include "slipway/scorecard/checks/validation.hpp"

namespace slipway::scorecard {
namespace {

class CrdRules {
 public:
  CrdRules(const Field& crd, const Findings& findings)
      : crd_{crd}, spec_{crd["spec"]}, beta_{is_v1beta1(crd)}, findings_{findings} {}

  void check() const {
    check_group();
    check_names(spec_["names"]);
    if (!beta_ || !spec_["scope"].text().empty()) {
      require_one_of(spec_["scope"], "spec.scope", {"Cluster", "Namespaced"});
    }
    check_versions();
    if (beta_) check_presentation(spec_, "spec");
    check_conversion(spec_["conversion"]);
    const auto preserves = spec_["preserveUnknownFields"];
    findings_.require(!preserves.is_true() && !(beta_ && preserves.is_absent()), preserves,
                      beta_
                          ? "spec.preserveUnknownFields must be set to false, since v1beta1 takes it as true"
                          : "spec.preserveUnknownFields cannot be true: use "
                            "x-kubernetes-preserve-unknown-fields in the schema");
  }

 private:
  void require_one_of(const Field& field, std::string_view path,
                      const std::vector<std::string>& choices) const {
    findings_.require(std::ranges::count(choices, field.text()) > 0, field,
                      fmt::format("{} \"{}\" must be one of {}", path, field.text(), join(choices, ", ")));
  }

  void require_label(const Field& field, std::string_view path, bool any_case = false) const {
    findings_.require(
        kube::is_dns_1035_label(any_case ? to_lower(field.text()) : field.text()), field,
        fmt::format(R"({} "{}" must be up to 63 {}letters, digits and "-", and start with a letter)", path,
                    field.text(), any_case ? "" : "lower-case "));
  }

  void check_group() const {
    const auto group = spec_["group"].text();
    findings_.require(kube::is_dns_subdomain(group) && contains(group, "."), spec_["group"],
                      fmt::format("spec.group \"{}\" must be a domain with at least one dot", group));

    if (!("." + group).ends_with(".k8s.io") && !("." + group).ends_with(".kubernetes.io")) return;
    const auto approval = crd_["metadata"]["annotations"].at_key("api-approved.kubernetes.io");
    findings_.require(
        approval.text().starts_with("unapproved") || !cut(approval.text(), "://").after.empty(), approval,
        R"(this group is protected, so the annotation api-approved.kubernetes.io must be a URL or start with "unapproved")");
  }

  void check_names(const Field& names) const {
    require_label(names["plural"], "spec.names.plural");
    require_label(names["kind"], "spec.names.kind", true);
    if (!names["singular"].text().empty()) require_label(names["singular"], "spec.names.singular");
    if (const auto list_kind = names["listKind"]; !list_kind.text().empty()) {
      require_label(list_kind, "spec.names.listKind", true);
      findings_.require(list_kind.text() != names["kind"].text(), list_kind,
                        "spec.names.listKind must differ from the kind");
    }
    for (const auto* list : {"shortNames", "categories"}) {
      for (const auto& name : names[list].elements()) require_label(name, fmt::format("spec.names.{}", list));
    }
  }

  void check_versions() const {
    const auto versions = spec_["versions"].elements();
    const auto lone = spec_["version"];
    if (beta_ && !lone.text().empty()) {
      require_label(lone, "spec.version");
      if (versions.empty()) return;
      findings_.require(lone.text() == versions[0]["name"].text(), lone,
                        "spec.version must be the first of spec.versions");
    }
    std::set<std::string> names;
    std::size_t stored = 0;
    for (const auto& version : versions) {
      require_label(version["name"], "spec.versions.name");
      findings_.require(names.insert(version["name"].text()).second, version,
                        fmt::format("spec.versions has {} twice", version["name"].text()));
      if (version["storage"].is_true()) ++stored;
      check_presentation(version, "spec.versions");
    }
    findings_.require(stored == 1, spec_["versions"],
                      fmt::format("spec.versions must have exactly one with storage: true, not {}", stored));
  }

  /// The real test drops findings whose path holds "status", as that of a scale's statusReplicasPath does.
  void check_presentation(const Field& parent, const std::string& path) const {
    for (const auto& column : parent["additionalPrinterColumns"].elements()) {
      const auto prefix = path + ".additionalPrinterColumns.";
      findings_.require(!column["name"].text().empty(), column, prefix + "name is missing");
      require_one_of(column["type"], prefix + "type", {"boolean", "date", "integer", "number", "string"});
      if (!column["format"].text().empty()) {
        require_one_of(column["format"], prefix + "format",
                       {"byte", "date", "date-time", "double", "float", "int32", "int64", "password"});
      }
      findings_.require(column["jsonPath"].text().starts_with('.'), column["jsonPath"],
                        prefix + "jsonPath must start with a dot");
    }

    const auto scale = parent["subresources"]["scale"];
    if (scale.is_absent()) return;
    findings_.require(scale["specReplicasPath"].text().starts_with(".spec."), scale["specReplicasPath"],
                      path + ".subresources.scale.specReplicasPath must be under .spec");
    const auto selector = scale["labelSelectorPath"].text();
    findings_.require(selector.empty() || selector.starts_with(".spec.") || selector.starts_with(".status."),
                      scale["labelSelectorPath"],
                      path + ".subresources.scale.labelSelectorPath must be under .spec or .status");
  }

  void check_conversion(const Field& conversion) const {
    if (conversion.is_absent()) return;
    require_one_of(conversion["strategy"], "spec.conversion.strategy", {"None", "Webhook"});
    const auto client = beta_ ? conversion["webhookClientConfig"] : conversion["webhook"]["clientConfig"];
    const auto reviews = (beta_ ? conversion : conversion["webhook"])["conversionReviewVersions"];
    const auto versions = reviews.texts();
    if (conversion["strategy"].text() != "Webhook") {
      return findings_.require(client.is_absent() && versions.empty(), conversion,
                               "spec.conversion has a webhook, but its strategy is not Webhook");
    }

    const std::set distinct(versions.begin(), versions.end());
    findings_.require(distinct.contains("v1") || distinct.contains("v1beta1") || (beta_ && versions.empty()),
                      reviews, "conversionReviewVersions must hold v1 or v1beta1");
    findings_.require(distinct.size() == versions.size(), reviews,
                      "conversionReviewVersions holds a version twice");
    for (const auto& version : reviews.elements()) require_label(version, "conversionReviewVersions");
    check_webhook_address(client);
  }

  void check_webhook_address(const Field& client) const {
    const auto url = client["url"];
    const auto service = client["service"];
    if (url.is_absent() == service.is_absent()) {
      return findings_.error(client, "the conversion webhook needs either a url or a service");
    }
    if (!url.is_absent()) {
      return findings_.require(
          is_webhook_url(url.text()), url,
          "the conversion webhook's url must be https://HOST/PATH, without a user, query or fragment");
    }
    findings_.require(!service["name"].text().empty() && !service["namespace"].text().empty(), service,
                      "the conversion webhook's service needs a name and a namespace");
    const auto port = integer_at(service["port"].value(), {}).value_or(443);
    findings_.require(port >= 1 && port <= 65535, service["port"],
                      "the conversion webhook's port must be from 1 to 65535");

    auto path = service["path"].text();
    if (path.ends_with('/')) path.pop_back();
    findings_.require(
        path.empty() ||
            (path.starts_with('/') && path.size() > 1 &&
             std::ranges::all_of(split(std::string_view{path}.substr(1), '/'), kube::is_dns_subdomain)),
        service["path"], R"(the conversion webhook's path must start with "/", and be in lower case)");
  }

  Field crd_;
  Field spec_;
  bool beta_;
  const Findings& findings_;
};

}  // namespace

void validate_crd(const Field& crd, const Findings& findings) {
  CrdRules{crd, findings}.check();
}

}  // namespace slipway::scorecard
