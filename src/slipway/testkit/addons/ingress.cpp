#include "slipway/testkit/addons/ingress.hpp"

#include <algorithm>

#include "slipway/base/text/text.hpp"
#include "slipway/cluster/images.hpp"
#include "slipway/components/toolbox.hpp"
#include "slipway/testkit/addons/shipped.hpp"
#include "slipway/testkit/applying.hpp"

namespace slipway::testkit {
namespace {

constexpr auto traefik_image = "slipway.invalid/traefik:3";

// The host ports serve a node's published ports, and the LoadBalancer the host's loopback.
constexpr auto traefik_objects = R"(
{apiVersion: v1, kind: Namespace, metadata: {name: traefik}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: traefik, namespace: traefik}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: traefik}
rules:
  - {apiGroups: [""], resources: [configmaps, namespaces, nodes, pods, secrets, services], verbs: [get, list, watch]}
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [get, list, watch]}
  - {apiGroups: [networking.k8s.io], resources: [ingressclasses, ingresses], verbs: [get, list, watch]}
  - {apiGroups: [networking.k8s.io], resources: [ingresses/status], verbs: [update]}
  - {apiGroups: [gateway.networking.k8s.io], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: [gateway.networking.k8s.io], resources: ["*/status"], verbs: [update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: traefik}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: traefik}
subjects: [{kind: ServiceAccount, name: traefik, namespace: traefik}]
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: traefik, annotations: {ingressclass.kubernetes.io/is-default-class: "true"}}
spec: {controller: traefik.io/ingress-controller}
---
apiVersion: v1
kind: Service
metadata: {name: traefik, namespace: traefik, labels: {slipway.dev/gateway: ingress}}
spec:
  type: LoadBalancer
  ipFamilyPolicy: PreferDualStack
  selector: {app.kubernetes.io/name: traefik}
  ports: [{name: web, port: 80}, {name: websecure, port: 443}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: traefik, namespace: traefik}
spec:
  selector: {matchLabels: {app.kubernetes.io/name: traefik}}
  template:
    metadata: {labels: {app.kubernetes.io/name: traefik}}
    spec:
      serviceAccountName: traefik
      terminationGracePeriodSeconds: 2
      tolerations: [{operator: Exists, effect: NoSchedule}]
      containers:
        - name: traefik
          image: slipway.invalid/traefik:3
          imagePullPolicy: Never
          args:
            - --global.checknewversion=false
            - --ping
            - --entrypoints.web.address=:80
            - --entrypoints.websecure.address=:443
            - --entrypoints.websecure.http.tls
            - --providers.providersthrottleduration=100ms
            - --providers.kubernetesingress.ingressendpoint.publishedservice=traefik/traefik
            - --providers.kubernetesgateway.statusaddress.service.namespace=traefik
            - --providers.kubernetesgateway.statusaddress.service.name=traefik
          ports: [{name: web, containerPort: 80, hostPort: 80}, {name: websecure, containerPort: 443, hostPort: 443}]
          readinessProbe: {httpGet: {path: /ping, port: 8080}, periodSeconds: 1, timeoutSeconds: 10}
)";

constexpr auto gateway_objects = R"(
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: traefik}
spec: {controllerName: traefik.io/gateway-controller}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: traefik, namespace: traefik}
spec:
  gatewayClassName: traefik
  listeners: [{name: web, port: 80, protocol: HTTP, allowedRoutes: {namespaces: {from: All}}}]
)";

}  // namespace

apply::Source ingress_manifests() {
  return {apply::Source::Kind::text, traefik_objects};
}

bool is_shipped_ingress(const AddonDefinition& definition) {
  return std::ranges::count(definition.manifests, traefik_objects, &apply::Source::value) > 0;
}

void load_traefik(const AddonContext& context) {
  const auto [timeout, stop] = context.patience();
  const auto traefik = components::Toolbox{{}, context.progress}.require("traefik", Deadline{stop});
  cluster::pack_image(context, {.program = traefik.path, .tag = traefik_image},
                      {timeout, context.progress, stop});
}

std::vector<apply::Manifest> prepare_ingress(const AddonContext& context) {
  load_traefik(context);
  const auto [timeout, stop] = context.patience();
  const apply::Options reading{.timeout = timeout, .progress = context.progress, .stop = stop};
  std::vector<apply::Source> sources{{apply::Source::Kind::text, gateway_objects}};
  if (has_kind(context.client, {"gateway.networking.k8s.io/v1", "Gateway"}, context.patience()))
    return load(sources, reading);
  try {
    std::ranges::copy(completed({.name = "gateway-api"}).manifests, std::back_inserter(sources));
    return load(sources, reading);
  } catch (const Error& error) {
    context.progress.warning(
        "the addon ingress serves no Gateway until the Gateway API's CRDs are installed and it is enabled "
        "again: " +
        std::string{cut(error.message(), "\n").before});
    return {};
  }
}

}  // namespace slipway::testkit
