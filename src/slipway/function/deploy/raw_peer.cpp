#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/crypto/digest.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/function/deploy/objects.hpp"
#include "slipway/function/deploy/peers.hpp"
#include "slipway/function/deploy/references.hpp"
#include "slipway/function/deploy/requests.hpp"
#include "slipway/function/deploy/rollout.hpp"
#include "slipway/function/deploy/triggers.hpp"
#include "slipway/function/deploy/workload.hpp"
#include "slipway/kube/object.hpp"
#include "slipway/kube/selector.hpp"
#include "slipway/kube/watch.hpp"

namespace slipway::function {
namespace {

using kube::builtin::deployments;
using kube::builtin::services;

constexpr auto raw = "raw";
constexpr auto manager_annotation = "func.knative.dev/managed-by";
constexpr auto manager = "func-raw-deployer";
constexpr auto revision_annotation = "deployment.kubernetes.io/revision";

/// Proxies go on sending to an old pod for a moment after it was told to end.
constexpr int seconds_before_stop = 3;

bool is_raw_function(const Json& object) {
  return is_a_function(object) && deployer_of(object) == raw;
}

std::string url_of(const FunctionRef& ref) {
  return fmt::format("http://{}.{}.svc", ref.name, ref.namespace_name);
}

/// The number that an autoscaler or a person chose stays, unless it is below func.yaml's minimum.
std::int64_t replicas_for(const Json& deployment, const Scale& scale, const Merge& merge) {
  const auto live = integer_at(deployment, {"spec", "replicas"});
  if (live && merge.is_set_by_others(Merge::Place{}.below("spec").below("replicas"))) {
    return std::max(*live, scale.min.value_or(0));
  }
  return std::max<std::int64_t>(1, scale.min.value_or(1));
}

/// A Deployment's selector cannot change, so one that exists keeps it, and its pods keep those labels.
Merge update_deployment(Json& deployment, const Release& release) {
  Merge merge{deployment};
  auto metadata = metadata_for(release, raw);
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
  return merge;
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

Merge update_raw_service(Json& service, const Release& release, const Json& deployment) {
  Merge merge{service};
  merge_metadata(merge, service, release, metadata_for(release, raw));
  // Another type may be someone's choice, but this one is left from a handover that was cut short.
  if (erase_at(service, {"spec", "externalName"}) || find_at(service, {"spec", "type"}) == nullptr) {
    set_at(service, {"spec", "type"}, "ClusterIP");
  }
  const JsonObject wanted{{"selector", value_at(deployment, {"spec", "selector", "matchLabels"})}};
  merge.members(*find_at(service, {"spec"}), wanted, "selector", Merge::Place{}.below("spec"));
  add_port(service);
  if (kube::uid_of(deployment).empty()) return merge;
  auto owner = owner_reference(deployments(), deployment);
  set_at(owner, {"controller"}, true);
  set_at(owner, {"blockOwnerDeletion"}, true);
  set_owner(service, owner);
  return merge;
}

std::string raw_trigger_prefix(const FunctionRef& ref) {
  return ref.name + "-trigger-";
}

std::vector<Json> raw_triggers(const Release& release) {
  std::map<std::string, Json> by_name;
  for (const auto& subscription : release.function.subscriptions) {
    auto identity = subscription.broker;
    for (const auto& [key, value] : subscription.filters) identity += fmt::format("|{}={}", key, value);
    const auto name = raw_trigger_prefix(release.ref()) + sha256_hex(identity).substr(0, 8);
    auto& trigger = by_name[name] =
        make_trigger({name, release.namespace_name}, subscription,
                     JsonObject{{"uri", url_of(release.ref()) + ".cluster.local"}});
    set_at(trigger, {"metadata", "annotations", manager_annotation}, manager);
  }
  std::vector<Json> triggers;
  for (const auto& [name, trigger] : by_name) triggers.push_back(trigger);
  return triggers;
}

class RawPeer : public Peer {
 public:
  RawPeer(std::shared_ptr<kube::Client> client, Progress progress)
      : client_{std::move(client)}, progress_{std::move(progress)} {}

  std::string deployer_name() const override { return raw; }

  std::vector<Json> objects(const Release& release) const override {
    std::vector<Json> all{named_object(deployments(), release.ref()),
                          named_object(services(), release.ref())};
    update_deployment(all[0], release);
    update_raw_service(all[1], release, all[0]);
    std::ranges::copy(raw_triggers(release), std::back_inserter(all));
    return all;
  }

  void check(const Release& release, const Deadline& deadline) override {
    const auto live = get(deployments(), release.ref(), deadline);
    if (live && !is_raw_function(*live)) throw not_ours(deployments(), *live);
    if (!release.function.subscriptions.empty()) {
      triggers(release.ref(), deadline).check(raw_triggers(release));
    }
    if (live) warn_of_fixed_labels(*live, release);
  }

  Outcome deploy(const Release& release, const HandOver& hand_over, const Deadline& deadline) override {
    const auto deployment = put(*client_, deployments(), release.ref(), deadline, [&](Json& object) {
      if (!kube::uid_of(object).empty() && !is_raw_function(object)) throw not_ours(deployments(), object);
      const auto whole = with_live_references(*client_, release, object, progress_, deadline);
      update_deployment(object, whole).record_in(object);
    });
    const auto service = put_service(release, deployment.object, deadline);
    await_rollout(
        client_, deployments(), deployment.object, [this](const Json& object) { return judge(object); },
        progress_, deadline);
    if (!service) {
      auto successor = named_object(services(), release.ref());
      update_raw_service(successor, release, deployment.object).record_in(successor);
      hand_over(successor);
    }
    const bool triggers_changed =
        triggers(release.ref(), deadline)
            .make(raw_triggers(release), owner_reference(deployments(), deployment.object));

    using enum Outcome::Change;
    const bool others_changed = triggers_changed || service != unchanged;
    return {deployment.change == unchanged && others_changed ? updated : deployment.change,
            url_of(release.ref())};
  }

  std::vector<Summary> list(const std::string& namespace_name, const Deadline& deadline) override {
    std::vector<Summary> all;
    visit_all(*client_, {deployments(), namespace_name, name_label}, deadline, [&](const Json& deployment) {
      if (!is_raw_function(deployment)) return;
      auto& summary = all.emplace_back(summarize_workload(deployment));
      summary.deployer = raw;
      summary.url = url_of(summary.ref);
      summary.ready = status_of(deployment, "Available");
      summary.replicas = integer_at(deployment, {"status", "readyReplicas"}).value_or(0);
    });
    return all;
  }

  std::optional<Description> describe(const FunctionRef& ref, const Deadline& deadline) override {
    const auto deployment = get(deployments(), ref, deadline);
    if (!deployment || !is_raw_function(*deployment)) return std::nullopt;
    auto description = describe_workload(*deployment);
    description.deployer = raw;
    description.url = url_of(ref);
    description.ready = status_of(*deployment, "Available");
    return description;
  }

  /// It does not count on the garbage collector, so the name is free at once, and objects from a dry run go
  /// too.
  bool remove(const FunctionRef& ref, const Deadline& deadline) override {
    bool found = false;
    for (const auto& resource : {deployments(), services()}) {
      const auto object = get(resource, ref, deadline);
      if (!object || !is_raw_function(*object)) continue;
      if (!std::exchange(found, true)) triggers(ref, deadline).remove_all();
      client_->remove(resource, *object, deadline);
    }
    return found;
  }

 private:
  std::optional<Json> get(const kube::Resource& resource, const FunctionRef& ref,
                          const Deadline& deadline) const {
    return client_->get(resource, ref.namespace_name, ref.name, deadline);
  }

  Triggers triggers(const FunctionRef& ref, const Deadline& deadline) const {
    // The Triggers of the function "a-trigger-b" also begin with "a-trigger-".
    const auto is_own = [prefix = raw_trigger_prefix(ref)](const Json& trigger) {
      const auto name = kube::name_of(trigger);
      return name.starts_with(prefix) && name.find('-', prefix.size()) == std::string::npos &&
             text_at(trigger, {"metadata", "annotations", manager_annotation}) == manager;
    };
    return {*client_, ref.namespace_name, is_own, deadline};
  }

  /// Nothing if it is another's.
  std::optional<Outcome::Change> put_service(const Release& release, const Json& deployment,
                                             const Deadline& deadline) const {
    const auto written = put(*client_, services(), release.ref(), deadline, [&](Json& service) {
      if (!kube::uid_of(service).empty() && !is_raw_function(service)) return;
      update_raw_service(service, release, deployment).record_in(service);
    });
    return is_raw_function(written.object) ? std::optional{written.change} : std::nullopt;
  }

  void warn_of_fixed_labels(const Json& live, const Release& release) const {
    const auto metadata = metadata_for(release, raw);
    for (const auto& [key, value] : string_map_at(live, {"spec", "selector", "matchLabels"})) {
      if (text_at(metadata, {"labels", key}) == value) continue;
      progress_.warning(
          fmt::format("the pods keep the label {}={}, which is in the Deployment's selector, until the "
                      "function is deleted",
                      key, value));
    }
  }

  /// Old pods that are already ending are not waited for.
  RolloutState judge(const Json& deployment) const {
    const auto count = [&](std::string_view key) {
      return integer_at(deployment, {"status", key}).value_or(0);
    };
    if (count("observedGeneration") < integer_at(deployment, {"metadata", "generation"})) {
      return {.description = "no controller has taken up its Deployment"};
    }
    const auto wanted = integer_at(deployment, {"spec", "replicas"}).value_or(1);
    const auto refusal = kube::condition_of(deployment, "ReplicaFailure");
    // A new namespace gets its default service account a moment late.
    const bool is_refused =
        refusal.is_true() && !contains(refusal.message, "serviceaccount \"default\" not found");
    return {.is_done = count("updatedReplicas") == wanted && count("replicas") == wanted &&
                       count("availableReplicas") >= wanted,
            .failure = is_refused ? refusal.message : "",
            .description = fmt::format("{} of {} replicas are new", count("updatedReplicas"), wanted),
            .find_pods = [this, deployment](const Deadline& deadline) {
              return newest_pods(deployment, deadline);
            }};
  }

  std::string newest_pods(const Json& deployment, const Deadline& deadline) const {
    const auto labels_of = [](const Json& workload) {
      return kube::format_selector(string_map_at(workload, {"spec", "selector", "matchLabels"}));
    };
    const auto revision_of = [](const Json& workload) {
      return text_at(workload, {"metadata", "annotations", revision_annotation});
    };
    std::string selector;
    kube::watch(*client_,
                {kube::builtin::replica_sets(), kube::namespace_of(deployment), labels_of(deployment)},
                deadline, [&](const kube::WatchEvent& event) {
                  for (const auto& set : event.objects) {
                    const auto owners = items_at(set, {"metadata", "ownerReferences"});
                    const bool is_owned =
                        !owners.empty() && text_at(owners.front(), {"uid"}) == kube::uid_of(deployment);
                    if (is_owned && revision_of(set) == revision_of(deployment)) selector = labels_of(set);
                  }
                  return selector.empty();
                });
    return selector;
  }

  std::shared_ptr<kube::Client> client_;
  Progress progress_;
};

}  // namespace

std::shared_ptr<Peer> make_raw_peer(std::shared_ptr<kube::Client> client, Progress progress) {
  return std::make_shared<RawPeer>(std::move(client), std::move(progress));
}

}  // namespace slipway::function
