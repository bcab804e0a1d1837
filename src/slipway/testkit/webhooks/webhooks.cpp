#include "slipway/testkit/webhooks/webhooks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "slipway/apply/stage.hpp"
#include "slipway/base/backoff.hpp"
#include "slipway/base/crypto/digest.hpp"
#include "slipway/base/text/encoding.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/document/read/document.hpp"
#include "slipway/kube/object.hpp"
#include "slipway/net/http/url.hpp"

namespace slipway::testkit {
namespace {

using namespace std::chrono_literals;

constexpr auto admission_group = "admissionregistration.k8s.io";
constexpr auto test_label = "slipway.dev/test-webhook";
constexpr auto run_label = "slipway.dev/test-run";
constexpr std::array admission_kinds{"MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"};

kube::Resource resource_of(const std::string& kind) {
  if (!kind.ends_with("Configuration")) return kube::builtin::custom_resource_definitions();
  return {admission_group, "v1", kind, to_lower(kind) + "s"};
}

bool leads_to_a_test(const Json& object) {
  return find_at(object, {"metadata", "labels", test_label}) != nullptr;
}

void label_as_of_run(Json& object, const std::string& run_id) {
  set_at(object, {"metadata", "labels", test_label}, Json("true"));
  set_at(object, {"metadata", "labels", run_label}, Json(run_id));
}

Json leading_to(const WebhookEndpoint& endpoint, const Json& client_config, std::string path) {
  if (const auto url = text_at(client_config, {"url"}); !url.empty()) path = net::Url::parse(url).target;
  if (const auto own = text_at(client_config, {"service", "path"}); !own.empty()) path = own;
  return to_json_object({{"url", endpoint.url() + (path.starts_with('/') ? "" : "/") + path},
                         {"caBundle", to_base64(endpoint.ca_pem())}});
}

/// `change` gets each that is wanted, but for all except the last of one name.
std::vector<apply::Manifest> rewrite(std::vector<apply::Manifest> manifests, std::string_view what,
                                     const std::function<bool(const kube::ObjectRef&)>& is_wanted,
                                     const std::function<void(Json&)>& change) {
  std::map<kube::ObjectRef, apply::Manifest> kept;
  for (auto& manifest : manifests) {
    if (is_wanted(manifest.ref)) kept[manifest.ref] = manifest;
  }
  if (kept.empty() && !manifests.empty()) {
    throw Error{fmt::format("{} holds no {}", manifests.front().location.file, what)};
  }
  manifests.clear();
  for (auto& [ref, manifest] : kept) {
    auto object = parse_json(manifest.body);
    // cert-manager would put another authority in.
    erase_at(object, {"metadata", "annotations", "cert-manager.io/inject-ca-from"});
    change(object);
    manifest.body = to_json(object);
    manifests.push_back(std::move(manifest));
  }
  return manifests;
}

/// The server takes up configurations of one kind in their order. So once it refuses a request for the sake
/// of a new one, whose Service does not exist, it has all earlier ones.
void await_canary(kube::Client& client, const std::string& kind, const std::string& run_id,
                  const Deadline& deadline) {
  const auto name = "slipway-canary-" + random_hex(8);
  const auto resource = resource_of(kind);
  auto canary = document::read_values(fmt::format(R"(
metadata: {{name: {0}}}
webhooks:
  - name: {0}.slipway.dev
    clientConfig: {{service: {{namespace: default, name: {0}}}}}
    rules: [{{operations: [CREATE], apiGroups: [coordination.k8s.io], apiVersions: [v1], resources: [leases]}}]
    objectSelector: {{matchLabels: {{{0}: "1"}}}}
    sideEffects: None
    admissionReviewVersions: [v1]
)",
                                                  name),
                                      "a built-in object")
                    .at(0);
  label_as_of_run(canary, run_id);
  canary = client.write(resource, canary, deadline);
  const kube::Call probe{
      .method = "POST",
      .path = "/apis/coordination.k8s.io/v1/namespaces/default/leases",
      .query = {{"dryRun", "All"}},
      .body = fmt::format(R"({{"metadata": {{"name": "{0}", "labels": {{"{0}": "1"}}}}}})", name)};
  poll_until({2ms, 100ms}, deadline, [&] { return !client.send(probe, deadline).ok(); });
  client.remove(resource, canary, deadline);
}

}  // namespace

std::vector<apply::Manifest> select_crds(std::vector<apply::Manifest> manifests,
                                         const WebhookEndpoint* endpoint,
                                         const std::set<std::string>& convertible) {
  auto unmet = convertible;
  manifests = rewrite(std::move(manifests), "CustomResourceDefinition", apply::is_crd, [&](Json& crd) {
    const Json old = value_at(crd, {"spec", "conversion"});
    erase_at(crd, {"spec", "conversion"});
    const bool is_named = unmet.erase(text_at(crd, {"metadata", "name"})) > 0;
    if (endpoint == nullptr || (!is_named && text_at(old, {"strategy"}) != "Webhook")) return;
    auto versions = strings_at(old, {"webhook", "conversionReviewVersions"});
    if (versions.empty()) versions = {"v1", "v1beta1"};
    label_as_of_run(crd, run_id_of(*endpoint));
    set_at(crd, {"spec", "conversion", "strategy"}, Json("Webhook"));
    set_at(crd, {"spec", "conversion", "webhook"},
           JsonObject{{"conversionReviewVersions", to_json_array(versions)},
                      {"clientConfig",
                       leading_to(*endpoint, value_at(old, {"webhook", "clientConfig"}), "/convert")}});
  });
  if (!unmet.empty()) throw Error{fmt::format("there is no CRD {} to convert", *unmet.begin())};
  return manifests;
}

std::vector<apply::Manifest> select_webhooks(std::vector<apply::Manifest> manifests,
                                             const WebhookEndpoint& endpoint,
                                             const std::vector<apply::Manifest>& crds) {
  const auto is_wanted = [](const kube::ObjectRef& ref) {
    return ref.group == admission_group && ref.kind.ends_with("WebhookConfiguration");
  };
  const auto converts = [](const apply::Manifest& crd) { return leads_to_a_test(parse_json(crd.body)); };
  if (std::ranges::none_of(manifests, is_wanted, &apply::Manifest::ref) &&
      std::ranges::any_of(crds, converts))
    return {};
  return rewrite(std::move(manifests), "webhook configuration", is_wanted, [&](Json& configuration) {
    label_as_of_run(configuration, run_id_of(endpoint));
    if (items_at(configuration, {"webhooks"}).empty()) return;
    for (auto& webhook : configuration.at("webhooks").get_array()) {
      set_at(webhook, {"clientConfig"}, leading_to(endpoint, value_at(webhook, {"clientConfig"}), "/"));
    }
  });
}

std::string run_id_of(const WebhookEndpoint& endpoint) {
  return sha256_hex(endpoint.ca_pem()).substr(0, 16);
}

void check_no_webhook_is_displaced(kube::Client& client, const std::vector<apply::Manifest>& selected,
                                   const Deadline& deadline) {
  for (const auto& each : selected) {
    const auto live = client.get(resource_of(each.ref.kind), {}, each.ref.name, deadline);
    if (!live || leads_to_a_test(*live)) continue;
    if (apply::is_crd(each.ref) && text_at(*live, {"spec", "conversion", "strategy"}) != "Webhook") continue;
    throw Error{fmt::format("the cluster has a webhook of its own in {}, which the test would replace",
                            each.ref.to_string()),
                "leave that object out, or use a new cluster"};
  }
}

void withdraw_webhooks(kube::Client& client, const std::string& run_id, const Deadline& deadline) {
  const auto of_run = [&](const kube::Resource& resource) {
    const auto selector = fmt::format("{}={}", run_label, run_id);
    return client.list({.resource = resource, .label_selector = selector, .metadata_only = true}, deadline)
        .items;
  };
  for (const auto* kind : admission_kinds) {
    const auto resource = resource_of(kind);
    for (const auto& live : of_run(resource)) client.remove(resource, live, deadline);
  }
  const auto& crds = kube::builtin::custom_resource_definitions();
  auto patch = parse_json(R"({"spec": {"conversion": {"strategy": "None", "webhook": null}}})");
  for (const auto* label : {test_label, run_label}) set_at(patch, {"metadata", "labels", label}, nullptr);
  for (const auto& live : of_run(crds)) {
    auto call = kube::merge_patch(crds.path({}, kube::name_of(live)), patch);
    call.query.emplace_back("fieldManager", "slipway");
    client.request(call, deadline);
  }
}

void await_admission(kube::Client& client, const std::string& run_id, const Deadline& deadline) {
  for (const auto* kind : admission_kinds) await_canary(client, kind, run_id, deadline);
}

}  // namespace slipway::testkit
