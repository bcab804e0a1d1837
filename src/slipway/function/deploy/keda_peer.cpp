#include <fmt/core.h>

#include "slipway/base/hints.hpp"
#include "slipway/function/deploy/deployment.hpp"
#include "slipway/function/deploy/deployment_peer.hpp"
#include "slipway/function/deploy/requests.hpp"
#include "slipway/function/deploy/resources.hpp"
#include "slipway/function/deploy/workload.hpp"
#include "slipway/kube/object.hpp"
#include "slipway/kube/syntax.hpp"

namespace slipway::function {
namespace {

using resources::http_scaled_objects;

constexpr auto interceptor = "keda-add-ons-http-interceptor-proxy.keda.svc.cluster.local";

/// A name for the interceptor, by which that knows whom a request is for.
FunctionRef bridge_of(const FunctionRef& ref) {
  return {ref.name + "-interceptor-bridge", ref.namespace_name};
}

bool is_bridge(const Json& service) {
  return text_at(service, {"spec", "externalName"}) == interceptor;
}

void update_bridge(Json& service) {
  set_at(service, {"spec", "type"}, "ExternalName");
  set_at(service, {"spec", "externalName"}, interceptor);
}

Merge update_scaled_object(Json& object, const Release& release) {
  Merge merge{object};
  merge_metadata(merge, object, release, metadata_for(release, keda_deployer));
  const auto bridge = bridge_of(release.ref());
  auto hosts = strings_at(object, {"spec", "hosts"});
  for (const auto& host : {fmt::format("{}.{}.svc", bridge.name, bridge.namespace_name), bridge.name}) {
    if (std::ranges::count(hosts, host) == 0) hosts.push_back(host);
  }
  set_at(object, {"spec", "hosts"}, to_json_array(hosts));
  const auto& name = release.function.name;
  set_at(object, {"spec", "scaleTargetRef"},
         JsonObject{{"apiVersion", "apps/v1"},
                    {"kind", "Deployment"},
                    {"name", name},
                    {"service", name},
                    {"port", 80}});
  const auto& scale = release.function.scale;
  const auto least = scale.min.value_or(1);
  set_at(object, {"spec", "replicas"},
         JsonObject{{"min", least}, {"max", scale.max > 0 ? *scale.max : std::max<std::int64_t>(least, 10)}});
  set_default(object, {"spec", "scaledownPeriod"}, 300);
  set_default(object, {"spec", "scalingMetric"},
              JsonObject{{"requestRate",
                          JsonObject{{"targetValue", 100}, {"window", "1m0s"}, {"granularity", "1s"}}}});
  return merge;
}

class KedaPeer : public DeploymentPeer {
 public:
  using DeploymentPeer::DeploymentPeer;

 private:
  std::string url_of(const FunctionRef& ref) const override { return service_url(bridge_of(ref)) + ":8080"; }

  /// Only the interceptor wakes a function that has no pod.
  std::string subscriber_of(const Release& release) const override {
    return release.function.scale.min == 0 ? url_of(release.ref()) : DeploymentPeer::subscriber_of(release);
  }

  std::vector<Json> front_objects(const Release& release) const override {
    const auto bridge = bridge_of(release.ref());
    if (!kube::is_dns_label(bridge.name)) {
      throw Error{fmt::format("{} is too long for a Service's name", bridge.name),
                  "give the function a shorter name"};
    }
    if (release.function.exposure.kind != Exposure::Kind::none) {
      throw Error{"only the raw deployer exposes a function", hint_for(Cause::cannot_expose)};
    }
    std::vector<Json> all{named_object(kube::builtin::services(), bridge),
                          named_object(http_scaled_objects, release.ref())};
    update_bridge(all[0]);
    update_scaled_object(all[1], release);
    return all;
  }

  void check_front(const Release& release, const Deadline& deadline) override {
    if (!check_owner(*client, http_scaled_objects, release.ref(), deadline)) {
      throw Error{"the cluster does not serve HTTPScaledObjects", hint_for(Cause::no_keda)};
    }
    const auto bridge =
        get_if_allowed(*client, kube::builtin::services(), bridge_of(release.ref()), deadline);
    if (bridge && !is_bridge(*bridge)) throw not_ours(kube::builtin::services(), *bridge);
  }

  Outcome deploy_front(const Release& release, const Json& deployment, const Deadline& deadline) override {
    const auto owner = controller_reference(kube::builtin::deployments(), deployment);
    const auto bridge =
        put(*client, kube::builtin::services(), bridge_of(release.ref()), deadline, [&](Json& service) {
          update_bridge(service);
          set_owner(service, owner);
        });
    const auto scaled = put(*client, http_scaled_objects, release.ref(), deadline, [&](Json& object) {
      update_scaled_object(object, release).record_in(object);
      set_owner(object, owner);
    });
    await_object(*client, http_scaled_objects, scaled.object, deadline);
    return {std::min(bridge.change, scaled.change), url_of(release.ref())};
  }

  void inspect_front(Description& description, const Deadline& deadline) override {
    description.more_urls.push_back(service_url(description.ref));
    const auto scaled = get_if_allowed(*client, http_scaled_objects, description.ref, deadline);
    if (description.ready == "True") description.ready = status_of(scaled.value_or(Json{}), "Ready");
  }

  void remove_front(const FunctionRef& ref, const Deadline& deadline) override {
    if (const auto scaled = get_if_allowed(*client, http_scaled_objects, ref, deadline);
        scaled && is_a_function(*scaled)) {
      client->remove(http_scaled_objects, *scaled, deadline);
    }
    const auto bridge = get_if_allowed(*client, kube::builtin::services(), bridge_of(ref), deadline);
    if (bridge && is_bridge(*bridge) && is_owned_by(*bridge, "Deployment", ref.name)) {
      client->remove(kube::builtin::services(), *bridge, deadline);
    }
  }
};

}  // namespace

std::shared_ptr<Peer> make_keda_peer(std::shared_ptr<kube::Client> client, Progress progress) {
  return std::make_shared<KedaPeer>(keda_deployer, std::move(client), std::move(progress));
}

}  // namespace slipway::function
