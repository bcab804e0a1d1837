#include "slipway/testkit/addons/knative.hpp"

#include <algorithm>

#include "slipway/kube/local_registry.hpp"
#include "slipway/testkit/addons/ingress.hpp"
#include "slipway/testkit/applying.hpp"

namespace slipway::testkit {
namespace {

// Traefik calls a route ready one throttleduration after it has begun to load it.
constexpr auto knative_gateway_objects = R"(
{apiVersion: v1, kind: ServiceAccount, metadata: {name: gateway, namespace: knative-serving}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: knative-gateway}
rules:
  - {apiGroups: [""], resources: [secrets, services], verbs: [get, list, watch]}
  - {apiGroups: [networking.internal.knative.dev], resources: [ingresses], verbs: [get, list, watch]}
  - {apiGroups: [networking.internal.knative.dev], resources: [ingresses/status], verbs: [update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: knative-gateway}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: knative-gateway}
subjects: [{kind: ServiceAccount, name: gateway, namespace: knative-serving}]
---
apiVersion: v1
kind: Service
metadata: {name: gateway, namespace: knative-serving, labels: {slipway.dev/gateway: knative}}
spec:
  type: LoadBalancer
  selector: {app.kubernetes.io/name: knative-gateway}
  ports: [{name: web, port: 80, targetPort: 8000}]
---
apiVersion: v1
kind: Service
metadata: {name: gateway-internal, namespace: knative-serving}
spec:
  selector: {app.kubernetes.io/name: knative-gateway}
  ports: [{name: web, port: 80, targetPort: 8001}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: gateway, namespace: knative-serving}
spec:
  selector: {matchLabels: {app.kubernetes.io/name: knative-gateway}}
  template:
    metadata: {labels: {app.kubernetes.io/name: knative-gateway}}
    spec:
      serviceAccountName: gateway
      terminationGracePeriodSeconds: 2
      containers:
        - name: traefik
          image: slipway.invalid/traefik:3
          imagePullPolicy: Never
          args:
            - --global.checknewversion=false
            - --ping
            - --entrypoints.public.address=:8000
            - --entrypoints.private.address=:8001
            - --experimental.knative
            - --providers.providersthrottleduration=1ms
            - --providers.knative.throttleduration=200ms
            - --providers.knative.publicentrypoints=public
            - --providers.knative.publicservice.namespace=knative-serving
            - --providers.knative.publicservice.name=gateway
            - --providers.knative.privateentrypoints=private
            - --providers.knative.privateservice.namespace=knative-serving
            - --providers.knative.privateservice.name=gateway-internal
          readinessProbe: {httpGet: {path: /ping, port: 8080}, periodSeconds: 1, timeoutSeconds: 10}
)";

constexpr auto default_broker =
    "{apiVersion: eventing.knative.dev/v1, kind: Broker, metadata: {name: default, namespace: default}}";

auto is_named(std::string_view kind, std::string_view namespace_name, std::string_view name) {
  return [=](const apply::Manifest& each) {
    return each.ref.kind == kind && each.ref.namespace_name == namespace_name && each.ref.name == name;
  };
}

/// Unless the ConfigMap has a setting that `decides` the same. Returns whether it was set.
bool configure_serving(std::vector<apply::Manifest>& manifests, std::string_view config_map,
                       const std::string& key, const std::string& value,
                       const std::function<bool(std::string_view)>& decides) {
  const auto found = std::ranges::find_if(manifests, is_named("ConfigMap", "knative-serving", config_map));
  if (found == manifests.end()) return false;
  auto object = parse_json(found->body);
  if (std::ranges::any_of(members_at(object, {"data"}),
                          [&](const auto& each) { return decides(each.key()); }))
    return false;
  set_at(object, {"data", key}, Json(value));
  found->body = to_json(object);
  return true;
}

}  // namespace

void add_knative_gateway(std::vector<apply::Manifest>& manifests, const AddonContext& context) {
  if (std::ranges::none_of(manifests, is_named("ConfigMap", "knative-serving", "config-network"))) return;
  const auto registry = kube::find_local_registry(context.client, context.deadline);
  if (!registry || !registry->is_slipways) {
    return context.progress.notice("the addon knative brings a networking layer only to a node of Slipway's");
  }
  // Its controller would look for the node's registry on its own loopback.
  configure_serving(manifests, "config-deployment", "registries-skipping-tag-resolving",
                    "kind.local,ko.local,dev.local," + registry->host,
                    [](std::string_view key) { return key.starts_with("registries"); });
  if (!configure_serving(
          manifests, "config-network", "ingress-class", "traefik.ingress.networking.knative.dev",
          [](std::string_view key) { return key == "ingress-class" || key == "ingress.class"; })) {
    return;
  }
  configure_serving(manifests, "config-domain", "localhost", "",
                    [](std::string_view key) { return key != "_example"; });
  load_traefik(context);
  std::ranges::move(load({{apply::Source::Kind::text, knative_gateway_objects}}, {}),
                    std::back_inserter(manifests));
}

std::vector<apply::Manifest> knative_broker_for(const std::vector<apply::Manifest>& manifests) {
  if (std::ranges::none_of(manifests, is_named("Deployment", "knative-eventing", "mt-broker-controller")) ||
      std::ranges::any_of(manifests, is_named("Broker", "default", "default"))) {
    return {};
  }
  return load({{apply::Source::Kind::text, default_broker}}, {});
}

}  // namespace slipway::testkit
