#include "slipway/testkit/addons/shipped.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "slipway/base/text/text.hpp"
#include "slipway/kube/syntax.hpp"
#include "slipway/net/http/url.hpp"
#include "slipway/testkit/addons/ingress.hpp"

namespace slipway::testkit {
namespace {

struct Shipped {
  std::string_view name;
  std::string_view version;
  /// Space-separated, with {0} for the version.
  std::string_view urls;
};

constexpr std::array shipped{
    Shipped{"cert-manager", "1.19.1",
            "https://github.com/cert-manager/cert-manager/releases/download/v{0}/cert-manager.yaml"},
    Shipped{"gateway-api", "1.6.1",
            "https://github.com/kubernetes-sigs/gateway-api/releases/download/v{0}/standard-install.yaml"},
    Shipped{"ingress", "3", ""},
    Shipped{"knative", "1.22.1",
            "https://github.com/knative/serving/releases/download/knative-v{0}/serving-core.yaml "
            "https://github.com/knative/eventing/releases/download/knative-v{0}/eventing-core.yaml "
            "https://github.com/knative/eventing/releases/download/knative-v{0}/in-memory-channel.yaml "
            "https://github.com/knative/eventing/releases/download/knative-v{0}/mt-channel-broker.yaml"},
    Shipped{"kong", "3.5.0",
            "https://raw.githubusercontent.com/Kong/kubernetes-ingress-controller/v{0}/test/e2e/manifests/"
            "all-in-one-dbless.yaml"}};

}  // namespace

AddonDefinition completed(AddonDefinition definition) {
  if (!kube::is_dns_label(definition.name)) {
    throw Error{fmt::format("\"{}\" cannot be an addon's name", definition.name),
                R"(use lower-case letters, digits and "-")"};
  }
  if (!definition.namespace_name.empty() && !kube::is_dns_label(definition.namespace_name)) {
    throw Error{fmt::format("\"{}\" cannot be a namespace's name", definition.namespace_name)};
  }
  if (!definition.manifests.empty() || definition.helm) return definition;
  const auto* found = std::ranges::find(shipped, definition.name, &Shipped::name);
  if (found == shipped.end()) {
    std::vector<std::string> names;
    for (const auto& each : shipped) names.emplace_back(each.name);
    const auto meant = nearest(definition.name, names);
    throw Error{fmt::format("no addon \"{}\" is shipped", definition.name),
                meant ? fmt::format("did you mean {}?", *meant)
                      : "give it manifests or a chart, or use one of: " + join(names, ", ")};
  }
  if (definition.version.empty()) definition.version = found->version;
  if (definition.version.starts_with('v')) definition.version.erase(0, 1);
  if (definition.name == "ingress") {
    if (definition.version != found->version)
      throw Error{"the addon ingress has the version of the component traefik", "leave the version out"};
    definition.manifests.push_back(ingress_manifests());
  }
  for (const auto url : split(found->urls, ' ')) {
    definition.manifests.push_back(
        {apply::Source::Kind::url, fmt::format(fmt::runtime(url), net::percent_encode(definition.version))});
  }
  return definition;
}

/// Its pod is ready a while before the API server trusts its certificate.
std::string lack_of_webhook(const std::string& addon, const AddonContext& context) {
  if (addon != "cert-manager") return {};
  const auto response = context.client.send(
      {.method = "POST",
       .path = "/apis/cert-manager.io/v1/namespaces/default/issuers",
       .query = {{"dryRun", "All"}},
       .body =
           R"({"apiVersion": "cert-manager.io/v1", "kind": "Issuer", "metadata": {"generateName": "probe-"}, "spec": {"selfSigned": {}}})",
       .quiet = true},
      context.deadline);
  return response.status < 500
             ? ""
             : fmt::format("its webhook ({})", text_at(parse_json_or_null(response.body), {"message"}));
}

std::vector<AddonDefinition> shipped_addons() {
  std::vector<AddonDefinition> all;
  all.reserve(shipped.size());
  for (const auto& each : shipped) all.push_back(completed({.name = std::string{each.name}}));
  return all;
}

}  // namespace slipway::testkit
