#include "function/deploy/knative_stand_in.hpp"

#include <fmt/core.h>

#include "slipway/apply/apply.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/kube/object.hpp"
#include "support/places.hpp"

namespace slipway::test {
namespace {

using namespace std::chrono_literals;
using kube::name_of;
using kube::namespace_of;

constexpr auto revision_label = "serving.knative.dev/revision";
const kube::Resource knative_services{"serving.knative.dev", "v1", "Service", "services", true};
const kube::Resource revisions{"serving.knative.dev", "v1", "Revision", "revisions", true};

void install(const kube::Connectable& cluster, const std::string& component, const std::string& kind) {
  const auto data = real_data("manifests");
  const auto yaml = data
                        ? read_file(*data / fmt::format("knative-{}-crds/{}.yaml", component, to_lower(kind)))
                        : fmt::format(R"(
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {{name: {2}s.{0}.knative.dev}}
spec:
  group: {0}.knative.dev
  names: {{kind: {1}, plural: {2}s}}
  scope: Namespaced
  versions:
  - {{name: v1, served: true, storage: true, subresources: {{status: {{}}}},
     schema: {{openAPIV3Schema: {{type: object, x-kubernetes-preserve-unknown-fields: true}}}}}}
)",
                                      component, kind, to_lower(kind));
  apply::apply_yaml(cluster, yaml, {.wait = true});
}

Json owned_by(const Json& service, const std::string& name) {
  const JsonObject owner{{"apiVersion", "serving.knative.dev/v1"},
                         {"kind", "Service"},
                         {"name", name_of(service)},
                         {"uid", kube::uid_of(service)},
                         {"controller", true}};
  return JsonObject{{"metadata", JsonObject{{"namespace", namespace_of(service)},
                                            {"name", name},
                                            {"labels", value_at(service, {"metadata", "labels"})},
                                            {"ownerReferences", JsonArray(1, owner)}}}};
}

JsonObject condition(std::string_view type, std::string_view status, std::string_view reason = {}) {
  return {{"type", type}, {"status", status}, {"reason", reason}};
}

}  // namespace

void install_eventing(const kube::Connectable& cluster) {
  install(cluster, "eventing", "Trigger");
}

KnativeStandIn::KnativeStandIn(const kube::Connectable& cluster) : client_{cluster.connection()} {
  for (const auto* kind : {"Service", "Revision"}) install(cluster, "serving", kind);
  worker_ = std::jthread{[this](const std::stop_token& stop) { work(stop); }};
}

void KnativeStandIn::work(const std::stop_token& stop) try {
  for (const Deadline deadline{stop}; deadline.pause_for(100ms);) {
    try {
      for (const auto& service : client_.list({knative_services}, deadline).items) {
        reconcile(service, deadline);
      }
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a conflict, which the next round gets past
    }
  }
} catch (const Cancelled&) {  // NOLINT(bugprone-empty-catch): the tests have ended
}

void KnativeStandIn::reconcile(const Json& service, const Deadline& deadline) {
  if (find_at(service, {"spec", "template"}) == nullptr) return;
  const auto generation = integer_at(service, {"metadata", "generation"}).value();
  const auto newest =
      fmt::format("{}-{}-{:05}", name_of(service), kube::uid_of(service).substr(0, 4), generation);
  const auto serving = text_at(service, {"status", "latestReadyRevisionName"});
  const bool is_ready = serving == newest || run_revision(service, newest, deadline) > 0;
  const auto routed = is_ready ? newest : serving;
  const bool owns_service = route_to(service, routed, deadline);
  if (routed != serving && !serving.empty()) {
    client_.send(
        {.method = "DELETE", .path = kube::builtin::deployments().path(namespace_of(service), serving)},
        deadline);
  }

  const auto* readiness = is_ready ? "True" : "Unknown";
  auto overall = owns_service ? condition("Ready", readiness) : condition("Ready", "False", "NotOwned");
  // Knative's route says this for a while after a first revision has failed.
  if (routed.empty() && generation > 1) overall = condition("Ready", "False", "RevisionMissing");
  const JsonObject status{
      {"observedGeneration", generation},
      {"latestCreatedRevisionName", newest},
      {"latestReadyRevisionName", routed},
      {"url", fmt::format("http://{}.{}.svc.cluster.local", name_of(service), namespace_of(service))},
      {"conditions", JsonArray{condition("ConfigurationsReady", readiness), overall}}};
  if (value_at(service, {"status"}) == status) return;
  client_.request(
      kube::merge_patch(knative_services.path(namespace_of(service), name_of(service)) + "/status",
                        JsonObject{{"status", status}}),
      deadline);
}

std::int64_t KnativeStandIn::run_revision(const Json& service, const std::string& revision,
                                          const Deadline& deadline) {
  auto pod = value_at(service, {"spec", "template"});
  const auto replicas =
      parse_integer(text_at(pod, {"metadata", "annotations", "autoscaling.knative.dev/min-scale"}))
          .value_or(1);
  auto& container = find_at(pod, {"spec", "containers"})->at(0);
  set_at(container, {"name"}, "user-container");
  set_at(container, {"readinessProbe", "periodSeconds"}, 1);
  set_at(container, {"lifecycle", "preStop", "sleep", "seconds"}, 3);
  erase_at(pod, {"spec", "containerConcurrency"});
  set_at(pod, {"metadata", "labels", revision_label}, Json(revision));

  auto deployment = owned_by(service, revision);
  set_at(deployment, {"spec"},
         JsonObject{{"replicas", replicas},
                    {"selector", JsonObject{{"matchLabels", JsonObject{{revision_label, revision}}}}},
                    {"template", pod}});
  const auto live = client_.get(kube::builtin::deployments(), namespace_of(service), revision, deadline);
  if (!live) client_.apply(kube::builtin::deployments(), deployment, deadline);
  if (!live || integer_at(*live, {"status", "readyReplicas"}) != replicas) return 0;

  client_.apply(revisions, owned_by(service, revision), deadline);
  client_.request(kube::merge_patch(revisions.path(namespace_of(service), revision) + "/status",
                                    JsonObject{{"status", JsonObject{{"actualReplicas", replicas}}}}),
                  deadline);
  return replicas;
}

bool KnativeStandIn::route_to(const Json& service, const std::string& revision, const Deadline& deadline) {
  const auto& services = kube::builtin::services();
  auto wanted = owned_by(service, name_of(service));
  const auto live = client_.get(services, namespace_of(service), name_of(service), deadline);
  if (live &&
      value_at(*live, {"metadata", "ownerReferences"}) != value_at(wanted, {"metadata", "ownerReferences"})) {
    return false;
  }
  if (revision.empty() || (live && text_at(*live, {"spec", "selector", revision_label}) == revision)) {
    return true;
  }

  wanted = live.value_or(wanted);
  set_at(wanted, {"spec", "clusterIP"}, "None");  // as Knative's
  set_at(wanted, {"spec", "selector"}, JsonObject{{revision_label, revision}});
  set_at(wanted, {"spec", "ports"}, JsonArray(1, JsonObject{{"port", 80}, {"targetPort", 8080}}));
  client_.write(services, wanted, deadline);
  return true;
}

}  // namespace slipway::test
