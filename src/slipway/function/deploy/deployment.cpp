#include "slipway/function/deploy/deployment.hpp"

#include <algorithm>

#include "slipway/function/deploy/objects.hpp"
#include "slipway/function/deploy/workload.hpp"
#include "slipway/kube/object.hpp"

namespace slipway::function {
namespace {

/// Proxies go on sending to an old pod for a moment after it was told to end.
constexpr int seconds_before_stop = 3;

/// The number that an autoscaler or a person chose stays, unless it is below func.yaml's minimum.
std::int64_t replicas_for(const Json& deployment, const Scale& scale, const Merge& merge) {
  const auto live = integer_at(deployment, {"spec", "replicas"});
  if (live && merge.is_set_by_others(Merge::Place{}.below("spec").below("replicas"))) {
    return std::max(*live, scale.min.value_or(0));
  }
  return std::max<std::int64_t>(1, scale.min.value_or(1));
}

void add_port(Json& service) {
  const auto live = items_at(service, {"spec", "ports"});
  const auto is_http = [](const Json& port) {
    return text_at(port, {"name"}) == "http" || integer_at(port, {"port"}) == 80;
  };
  if (std::ranges::any_of(live, is_http)) return;
  JsonArray ports(live.begin(), live.end());
  ports.emplace_back(
      JsonObject{{"name", "http"}, {"port", 80}, {"protocol", "TCP"}, {"targetPort", container_port}});
  set_at(service, {"spec", "ports"}, ports);
}

}  // namespace

Merge update_deployment(Json& deployment, const Release& release, std::string_view deployer) {
  Merge merge{deployment};
  const bool was_kedas = deployer_of(deployment) == keda_deployer;
  const auto former_template = value_at(deployment, {"spec", "template"});
  auto metadata = metadata_for(release, deployer);
  merge_metadata(merge, deployment, release, metadata);
  if (find_at(deployment, {"spec", "selector"}) == nullptr) {
    set_at(deployment, {"spec", "selector", "matchLabels"},
           JsonObject{{function_label, "true"},
                      {name_label, release.function.name},
                      {runtime_label, release.function.runtime}});
  }
  for (const auto& label : members_at(deployment, {"spec", "selector", "matchLabels"})) {
    set_at(metadata, {"labels", label.key()}, label.value());
  }

  set_at(deployment, {"spec", "replicas"}, replicas_for(deployment, release.function.scale, merge));
  auto& container = merge_template(merge, deployment, release, metadata);
  set_default(container, {"name"}, container_name);
  set_default(container, {"ports"},
              JsonArray(1, JsonObject{{"containerPort", container_port}, {"protocol", "TCP"}}));
  set_default(container, {"lifecycle", "preStop"},
              JsonObject{{"sleep", JsonObject{{"seconds", seconds_before_stop}}}});
  if (!merge.is_set_by_others(container_place().below("readinessProbe").below("periodSeconds"))) {
    set_at(container, {"readinessProbe", "periodSeconds"}, 1);
  }
  // A new version must show that it runs, even while KEDA has no need of a pod. And without KEDA, nothing
  // would wake it.
  const bool needs_pod =
      deployer == keda_deployer ? value_at(deployment, {"spec", "template"}) != former_template : was_kedas;
  if (needs_pod && integer_at(deployment, {"spec", "replicas"}) == 0) {
    set_at(deployment, {"spec", "replicas"}, 1);
  }
  return merge;
}

Merge update_service(Json& service, const Release& release, const Json& deployment) {
  Merge merge{service};
  merge_metadata(merge, service, release, metadata_for(release, deployer_of(deployment)));
  // Another type may be someone's choice, but this one is left from a handover that was cut short.
  if (erase_at(service, {"spec", "externalName"}) || find_at(service, {"spec", "type"}) == nullptr) {
    set_at(service, {"spec", "type"}, "ClusterIP");
  }
  const JsonObject wanted{{"selector", value_at(deployment, {"spec", "selector", "matchLabels"})}};
  merge.members(*find_at(service, {"spec"}), wanted, "selector", Merge::Place{}.below("spec"));
  add_port(service);
  if (kube::uid_of(deployment).empty()) return merge;
  auto owner = controller_reference(kube::builtin::deployments(), deployment);
  set_at(owner, {"blockOwnerDeletion"}, true);
  set_owner(service, owner);
  return merge;
}

}  // namespace slipway::function
