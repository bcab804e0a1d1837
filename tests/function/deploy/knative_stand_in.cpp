#include "function/deploy/knative_stand_in.hpp"

#include <fmt/core.h>

#include <set>

#include "slipway/apply/apply.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/named_cluster.hpp"
#include "slipway/function/deploy/objects.hpp"
#include "slipway/function/deploy/resources.hpp"
#include "slipway/kube/object.hpp"
#include "support/node_fixture.hpp"
#include "support/places.hpp"

namespace slipway::test {
namespace {

using kube::name_of;
using kube::namespace_of;
namespace resources = function::resources;

constexpr auto revision_label = "serving.knative.dev/revision";

constexpr auto settings_and_interceptor = R"(---
{apiVersion: v1, kind: Namespace, metadata: {name: knative-serving}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: config-network, namespace: knative-serving}}
---
{apiVersion: v1, kind: Service, metadata: {name: interceptor, namespace: knative-serving},
 spec: {selector: {app.kubernetes.io/name: knative-gateway}, ports: [{port: 8080, targetPort: 8001}]}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: keda}}
---
{apiVersion: v1, kind: Service, metadata: {name: keda-add-ons-http-interceptor-proxy, namespace: keda},
 spec: {type: ExternalName, externalName: interceptor.knative-serving.svc.cluster.local}}
)";

std::string crd_of(const kube::Resource& resource) {
  if (const auto data = real_data("manifests")) {
    const auto file = *data / fmt::format("knative-{}-crds/{}.yaml", cut(resource.group, ".").before,
                                          to_lower(resource.kind));
    if (path_exists(file)) return "---\n" + read_file(file) + "\n";
  }
  return fmt::format(R"(---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {{name: {2}.{0}}}
spec:
  group: {0}
  names: {{kind: {1}, plural: {2}}}
  scope: Namespaced
  versions:
  - {{name: {3}, served: true, storage: true, subresources: {{status: {{}}}},
     schema: {{openAPIV3Schema: {{type: object, x-kubernetes-preserve-unknown-fields: true}}}}}}
)",
                     resource.group, resource.kind, resource.plural, resource.version);
}

Json owned_by(const kube::Resource& kind, const Json& owner, const std::string& name) {
  return JsonObject{{"metadata", JsonObject{{"namespace", namespace_of(owner)},
                                            {"name", name},
                                            {"labels", value_at(owner, {"metadata", "labels"})},
                                            {"ownerReferences",
                                             JsonArray(1, function::controller_reference(kind, owner))}}}};
}

JsonObject condition(std::string_view type, std::string_view status, std::string_view reason = {}) {
  return {{"type", type}, {"status", status}, {"reason", reason}};
}

JsonObject gateway_rule(const std::vector<std::string>& hosts, std::string_view visibility, const Json& owner,
                        const std::string& service) {
  const JsonObject backend{{"serviceName", service},
                           {"serviceNamespace", namespace_of(owner)},
                           {"servicePort", 80},
                           {"percent", 100}};
  return {{"hosts", to_json_array(hosts)},
          {"visibility", visibility},
          {"http", JsonObject{{"paths", JsonArray(1, JsonObject{{"splits", JsonArray(1, backend)}})}}}};
}

bool is_private(const Json& service) {
  return function::is_cluster_local(string_map_at(service, {"metadata", "labels"}));
}

std::string host_of(const Json& service, std::string_view suffix) {
  return fmt::format("{}.{}{}", name_of(service), namespace_of(service), suffix);
}

}  // namespace

void install_eventing(const kube::Connectable& cluster) {
  apply::apply_yaml(cluster, crd_of(resources::brokers) + crd_of(resources::triggers), {.wait = true});
}

KnativeStandIn::KnativeStandIn(const std::string& cluster)
    : client_{cluster::NamedCluster::open(cluster).connection()} {
  std::string manifests = settings_and_interceptor;
  for (const auto& each : {resources::knative_services, resources::revisions, resources::routes,
                           resources::knative_ingresses, resources::http_scaled_objects}) {
    manifests += crd_of(each);
  }
  succeeding(slipway({"cluster", "addon", "enable", cluster, "knative", "-f", "-"}, manifests));
  worker_ = std::jthread{[this](const std::stop_token& stop) { work(stop); }};
}

void KnativeStandIn::work(const std::stop_token& stop) try {
  const Deadline deadline{stop};
  std::set<std::string> told;
  const auto attempt = [&](const auto& work) {
    try {
      work();
    } catch (const Error& error) {  // mostly a conflict, which the next round gets past
      if (told.insert(error.message()).second) fmt::print(stderr, "the stand-in: {}\n", error.message());
    }
  };
  while (deadline.pause_for(200ms)) {
    attempt([&] {
      for (const auto& each : client_.list({resources::http_scaled_objects}, deadline).items)
        attempt([&] { intercept(each, deadline); });
      for (const auto& each : client_.list({resources::knative_services}, deadline).items)
        attempt([&] { reconcile(each, deadline); });
    });
  }
} catch (const Cancelled&) {  // NOLINT(bugprone-empty-catch): the tests have ended
}

void KnativeStandIn::reconcile(const Json& service, const Deadline& deadline) {
  if (!function::is_a_function(service)) return;
  const auto generation = integer_at(service, {"metadata", "generation"}).value();
  const auto newest =
      fmt::format("{}-{}-{:05}", name_of(service), kube::uid_of(service).substr(0, 4), generation);
  const auto last_ready = text_at(service, {"status", "latestReadyRevisionName"});
  const bool is_ready = last_ready == newest || run_revision(service, newest, deadline);
  const auto ready = is_ready ? newest : last_ready;
  const auto pinned = items_at(service, {"spec", "traffic"});
  const auto routed = pinned.empty() ? ready : text_at(pinned.front(), {"revisionName"});
  auto overall = route_to(service, routed, deadline);
  const bool is_routed = overall["status"] == "True";
  if (is_routed && !is_ready) overall = condition("Ready", "Unknown");
  // Knative's route says this for a while after a first revision has failed.
  if (routed.empty() && generation > 1) overall = condition("Ready", "False", "RevisionMissing");

  JsonObject status{
      {"observedGeneration", generation},
      {"latestCreatedRevisionName", newest},
      {"latestReadyRevisionName", ready},
      {"url", "http://" + host_of(service, is_private(service) ? ".svc.cluster.local" : ".localhost")},
      {"conditions", JsonArray{condition("ConfigurationsReady", is_ready ? "True" : "Unknown"), overall}}};
  if (is_routed) status["traffic"] = JsonArray(1, JsonObject{{"revisionName", routed}, {"percent", 100}});
  set_status(resources::knative_services, service, status, deadline);
}

bool KnativeStandIn::run_revision(const Json& service, const std::string& revision,
                                  const Deadline& deadline) {
  auto pod = value_at(service, {"spec", "template"});
  const auto replicas =
      parse_integer(text_at(pod, {"metadata", "annotations", "autoscaling.knative.dev/min-scale"}))
          .value_or(1);
  const auto live = client_.get(kube::builtin::deployments(), namespace_of(service), revision, deadline);
  auto object = owned_by(resources::knative_services, service, revision);
  if (!live) {
    auto& container = find_at(pod, {"spec", "containers"})->at(0);
    set_at(container, {"name"}, "user-container");
    set_at(container, {"ports"}, JsonArray(1, JsonObject{{"name", "queue-port"}, {"containerPort", 8080}}));
    set_at(container, {"readinessProbe", "periodSeconds"}, 1);
    set_at(container, {"readinessProbe", "timeoutSeconds"}, 10);
    set_at(container, {"lifecycle", "preStop", "sleep", "seconds"}, 8);
    erase_at(pod, {"spec", "containerConcurrency"});
    set_at(pod, {"metadata", "labels", revision_label}, Json(revision));
    set_at(pod, {"metadata", "labels", "serving.knative.dev/service"}, Json(name_of(service)));
    const JsonObject selector{{revision_label, revision}};
    set_at(object, {"spec"},
           JsonObject{{"selector", selector},
                      {"ports", JsonArray(1, JsonObject{{"port", 80}, {"targetPort", 8080}})}});
    client_.apply(kube::builtin::services(), object, deadline);
    set_at(
        object, {"spec"},
        JsonObject{
            {"replicas", replicas}, {"selector", JsonObject{{"matchLabels", selector}}}, {"template", pod}});
    client_.apply(kube::builtin::deployments(), object, deadline);
  }
  if (!live || integer_at(*live, {"status", "readyReplicas"}) != replicas) return false;
  set_at(object, {"metadata", "labels", "serving.knative.dev/service"}, Json(name_of(service)));
  set_at(object, {"metadata", "labels", "serving.knative.dev/configurationGeneration"},
         Json(to_json(value_at(service, {"metadata", "generation"}))));
  set_status(resources::revisions, client_.apply(resources::revisions, object, deadline),
             {{"actualReplicas", replicas}, {"conditions", JsonArray(1, condition("Ready", "True"))}},
             deadline);
  return true;
}

JsonObject KnativeStandIn::route_to(const Json& service, const std::string& revision,
                                    const Deadline& deadline) {
  const auto name = name_of(service);
  const auto find = [&](const kube::Resource& resource) {
    const auto response =
        client_.send({.path = resource.path(namespace_of(service), name), .quiet = true}, deadline);
    return response.status == 404 ? Json{} : kube::body_of(response);
  };
  auto route = find(resources::routes);
  if (route.is_null())
    route = client_.apply(resources::routes, owned_by(resources::knative_services, service, name), deadline);
  const auto conclude = [&](const JsonObject& ready) {
    set_status(resources::routes, route, {{"conditions", JsonArray(1, ready)}}, deadline);
    return ready;
  };
  if (revision.empty()) return conclude(condition("Ready", "Unknown"));
  auto core = find(kube::builtin::services());
  const auto endpoints = find(resources::endpoints);
  for (const auto& each : {core, endpoints}) {
    if (!each.is_null() && !function::is_owned_by(each, "Route", name))
      return conclude(condition("Ready", "False", "NotOwned"));
  }
  JsonArray rules(1, gateway_rule({host_of(service, ""), host_of(service, ".svc"),
                                   host_of(service, ".svc.cluster.local")},
                                  "ClusterLocal", service, revision));
  if (!is_private(service))
    rules.push_back(gateway_rule({host_of(service, ".localhost")}, "ExternalIP", service, revision));
  if (!make_rule(owned_by(resources::routes, route, name), rules, deadline))
    return conclude(condition("Ready", "Unknown"));

  constexpr auto gateway = "gateway-internal.knative-serving.svc.cluster.local";
  if (text_at(core, {"spec", "externalName"}) != gateway) {
    if (core.is_null()) core = owned_by(resources::routes, route, name);
    set_at(core, {"spec"}, JsonObject{{"type", "ExternalName"}, {"externalName", gateway}});
    client_.write(kube::builtin::services(), core, deadline);
  }
  if (!endpoints.is_null()) client_.remove(resources::endpoints, endpoints, deadline);
  return conclude(condition("Ready", "True"));
}

bool KnativeStandIn::make_rule(Json ingress, const JsonArray& rules, const Deadline& deadline) {
  set_at(ingress, {"metadata", "annotations", "networking.knative.dev/ingress.class"},
         "traefik.ingress.networking.knative.dev");
  ingress = client_.get(resources::knative_ingresses, namespace_of(ingress), name_of(ingress), deadline)
                .value_or(ingress);
  if (value_at(ingress, {"spec", "rules"}) == rules) {
    return integer_at(ingress, {"status", "observedGeneration"}) ==
           integer_at(ingress, {"metadata", "generation"});
  }
  set_at(ingress, {"apiVersion"}, Json(resources::knative_ingresses.api_version()));
  set_at(ingress, {"kind"}, Json(resources::knative_ingresses.kind));
  set_at(ingress, {"spec", "rules"}, rules);
  client_.write(resources::knative_ingresses, ingress, deadline);
  return false;
}

void KnativeStandIn::intercept(const Json& scaled_object, const Deadline& deadline) {
  const auto rule = gateway_rule(strings_at(scaled_object, {"spec", "hosts"}), "ClusterLocal", scaled_object,
                                 text_at(scaled_object, {"spec", "scaleTargetRef", "service"}));
  if (make_rule(
          owned_by(resources::http_scaled_objects, scaled_object, name_of(scaled_object) + "-interceptor"),
          JsonArray(1, rule), deadline)) {
    set_status(resources::http_scaled_objects, scaled_object,
               {{"conditions", JsonArray(1, condition("Ready", "True"))}}, deadline);
  }
}

void KnativeStandIn::set_status(const kube::Resource& resource, const Json& object, const JsonObject& status,
                                const Deadline& deadline) {
  if (std::ranges::all_of(
          status, [&](const auto& each) { return value_at(object, {"status", each.key()}) == each.value(); }))
    return;
  client_.request(kube::merge_patch(resource.path(namespace_of(object), name_of(object)) + "/status",
                                    JsonObject{{"status", status}}),
                  deadline);
}

}  // namespace slipway::test
