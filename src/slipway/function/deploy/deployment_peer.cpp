#include "slipway/function/deploy/deployment_peer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/crypto/digest.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/function/deploy/deployment.hpp"
#include "slipway/function/deploy/handover.hpp"
#include "slipway/function/deploy/references.hpp"
#include "slipway/function/deploy/requests.hpp"
#include "slipway/function/deploy/resources.hpp"
#include "slipway/kube/object.hpp"
#include "slipway/kube/selector.hpp"
#include "slipway/kube/watch.hpp"
#include "slipway/net/http/url.hpp"

namespace slipway::function {
namespace {

using kube::builtin::deployments;
using kube::builtin::services;

constexpr auto manager_annotation = "func.knative.dev/managed-by";
constexpr auto trigger_manager = "func-raw-deployer";

bool is_deployments_function(const Json& object) {
  return is_a_function(object) && is_one_of(deployer_of(object), {raw_deployer, keda_deployer});
}

std::string trigger_prefix(const FunctionRef& ref) {
  return ref.name + "-trigger-";
}

std::string selector_of(const Json& workload) {
  return kube::format_selector(string_map_at(workload, {"spec", "selector", "matchLabels"}));
}

std::optional<std::int64_t> revision_of(const Json& workload) {
  return parse_integer(text_at(workload, {"metadata", "annotations", "deployment.kubernetes.io/revision"}));
}

bool is_made_by(const Json& replica_set, const Json& deployment) {
  const auto owners = items_at(replica_set, {"metadata", "ownerReferences"});
  return !owners.empty() && text_at(owners.front(), {"uid"}) == kube::uid_of(deployment);
}

kube::Collection replica_sets_of(const Json& deployment) {
  return {kube::builtin::replica_sets(), kube::namespace_of(deployment), selector_of(deployment)};
}

std::string newest_pods(kube::Client& client, const Json& deployment, const Deadline& deadline) {
  std::string selector;
  kube::watch(client, replica_sets_of(deployment), deadline, [&](const kube::WatchEvent& event) {
    for (const auto& set : event.objects) {
      if (is_made_by(set, deployment) && revision_of(set) == revision_of(deployment))
        selector = selector_of(set);
    }
    return selector.empty();
  });
  return selector;
}

/// The newest ReplicaSet, and those that still have pods. The Service spreads requests evenly over ready
/// pods.
std::vector<RevisionState> revisions_among(std::vector<Json> sets, const Json& deployment) {
  std::erase_if(sets, [&](const Json& set) {
    return !is_made_by(set, deployment) ||
           (revision_of(set) != revision_of(deployment) && integer_at(set, {"spec", "replicas"}) == 0);
  });
  std::ranges::sort(sets, std::greater{}, revision_of);
  const auto ready_in = [](const Json& set) {
    return integer_at(set, {"status", "readyReplicas"}).value_or(0);
  };
  std::int64_t all_ready = 0;
  for (const auto& set : sets) all_ready += ready_in(set);
  std::vector<RevisionState> revisions;
  for (const auto& set : sets) {
    const auto wanted = integer_at(set, {"spec", "replicas"}).value_or(0);
    const auto ready = ready_in(set);
    const std::int64_t traffic =
        all_ready > 0 ? 100 * ready / all_ready : 100 * static_cast<int>(revisions.empty());
    revisions.push_back({kube::name_of(set), traffic, ready,
                         ready < wanted ? fmt::format("{} of {} pods are ready", ready, wanted) : ""});
  }
  return revisions;
}

/// While a function leaves KEDA, which would otherwise take its last pod away.
void keep_awake(kube::Client& client, const FunctionRef& ref, const Deadline& deadline) {
  const auto scaled = get_if_allowed(client, resources::http_scaled_objects, ref, deadline);
  if (!scaled || !is_a_function(*scaled) || integer_at(*scaled, {"spec", "replicas", "min"}) > 0) return;
  put(client, resources::http_scaled_objects, ref, deadline,
      [](Json& object) { set_at(object, {"spec", "replicas", "min"}, 1); });
}

}  // namespace

std::vector<Json> DeploymentPeer::objects(const Release& release) const {
  std::vector<Json> all{named_object(deployments(), release.ref()), named_object(services(), release.ref())};
  update_deployment(all[0], release, name_);
  update_service(all[1], release, all[0]);
  std::ranges::copy(front_objects(release), std::back_inserter(all));
  std::ranges::copy(wanted_triggers(release, subscriber_of(release)), std::back_inserter(all));
  return all;
}

void DeploymentPeer::check(const Release& release, const Deadline& deadline) {
  const auto live = client->get(deployments(), release.namespace_name, release.function.name, deadline);
  if (live && !is_deployments_function(*live)) throw not_ours(deployments(), *live);
  check_front(release, deadline);
  if (!release.function.subscriptions.empty())
    triggers(release.ref(), deadline).check(wanted_triggers(release, subscriber_of(release)));
  if (live) warn_of_fixed_labels(*live, release);
}

/// A Deployment that is taken over stays its former deployer's until all else has succeeded.
Outcome DeploymentPeer::deploy(const Release& release, const HandOver& hand_over, const Deadline& deadline) {
  const auto assign = [](Json& object, const std::string& deployer) {
    set_at(object, {"metadata", "annotations", deployer_annotation}, Json(deployer));
  };
  const auto deployment = put(*client, deployments(), release.ref(), deadline, [&](Json& object) {
    const bool exists = !kube::uid_of(object).empty();
    if (exists && !is_deployments_function(object)) throw not_ours(deployments(), object);
    const auto deployer = exists ? deployer_of(object) : name_;
    if (deployer == keda_deployer && name_ != keda_deployer) keep_awake(*client, release.ref(), deadline);
    update_deployment(object, with_live_references(*client, release, object, progress, deadline), name_)
        .record_in(object);
    assign(object, deployer);
  });
  const auto service = put_service(release, deployment.object, deadline);
  await_rollout(
      client, deployments(), deployment.object, [this](const Json& object) { return judge(object); },
      progress, deadline);
  if (!service) {
    auto successor = named_object(services(), release.ref());
    update_service(successor, release, deployment.object).record_in(successor);
    hand_over(successor);
  }
  auto outcome = deploy_front(release, deployment.object, deadline);
  const bool triggers_changed = make_triggers(release, deployment.object, deadline);
  if (!is_own(deployment.object)) {
    for (const auto& resource : {services(), deployments()}) {
      put(*client, resource, release.ref(), deadline, [&](Json& object) { assign(object, name_); });
    }
  }

  using enum Outcome::Change;
  const bool others_changed = triggers_changed || service != unchanged || outcome.change != unchanged;
  outcome.change = deployment.change == unchanged && others_changed ? updated : deployment.change;
  return outcome;
}

std::vector<Summary> DeploymentPeer::list(const std::string& namespace_name, const Deadline& deadline) {
  std::vector<Summary> all;
  visit_all(*client, {deployments(), namespace_name, name_label}, deadline, [&](const Json& deployment) {
    if (!is_own(deployment)) return;
    auto& summary = all.emplace_back(summarize_workload(deployment));
    summary.deployer = name_;
    summary.url = url_of(summary.ref);
    summary.ready = status_of(deployment, "Available");
    summary.replicas = integer_at(deployment, {"status", "readyReplicas"}).value_or(0);
  });
  return all;
}

std::optional<Description> DeploymentPeer::describe(const FunctionRef& ref, const Deadline& deadline) {
  const auto deployment = find_own(deployments(), ref, deadline);
  if (!deployment) return std::nullopt;
  auto description = describe_workload(*deployment);
  description.deployer = name_;
  description.url = url_of(ref);
  description.ready = status_of(*deployment, "Available");
  return description;
}

void DeploymentPeer::inspect(Description& description, const Deadline& deadline) {
  const auto& ref = description.ref;
  const auto deployment =
      description.deployer == name_ ? find_own(deployments(), ref, deadline) : std::nullopt;
  if (!deployment) return;
  const FunctionRef front{std::string{cut(net::Url::parse(url_of(ref)).host, ".").before},
                          ref.namespace_name};
  description.subscriptions = triggers(ref, deadline).leading_to({ref, front});
  description.revisions =
      revisions_among(list_if_allowed(*client, replica_sets_of(*deployment), deadline), *deployment);
  inspect_front(description, deadline);
  std::ranges::copy(urls_kept_from_knative(*client, ref, deadline),
                    std::back_inserter(description.more_urls));
}

/// It does not count on the garbage collector, so the name is free at once, and objects from a dry run go
/// too.
bool DeploymentPeer::remove(const FunctionRef& ref, const Deadline& deadline) {
  remove_front(ref, deadline);
  bool found = false;
  for (const auto& resource : {deployments(), services()}) {
    const auto object = find_own(resource, ref, deadline);
    if (!object) continue;
    if (!std::exchange(found, true)) {
      triggers(ref, deadline).remove_all();
      remove_kept_from_knative(*client, ref, deadline);
    }
    client->remove(resource, *object, deadline);
  }
  return found;
}

std::string DeploymentPeer::subscriber_of(const Release& release) const {
  return service_url(release.ref()) + ".cluster.local";
}

bool DeploymentPeer::is_own(const Json& object) const {
  return is_a_function(object) && deployer_of(object) == name_;
}

std::optional<Json> DeploymentPeer::find_own(const kube::Resource& resource, const FunctionRef& ref,
                                             const Deadline& deadline) const {
  const auto object = client->get(resource, ref.namespace_name, ref.name, deadline);
  return object && is_own(*object) ? object : std::nullopt;
}

bool DeploymentPeer::make_triggers(const Release& release, const Json& deployment,
                                   const Deadline& deadline) const {
  const auto make = [&](const std::string& subscriber, const Deadline& until) {
    return triggers(release.ref(), until)
        .make(wanted_triggers(release, subscriber), owner_reference(deployments(), deployment));
  };
  try {
    return make(subscriber_of(release), deadline);
  } catch (...) {
    // The move will be undone, and this deployer's front will go.
    const auto direct = DeploymentPeer::subscriber_of(release);
    if (!is_own(deployment) && subscriber_of(release) != direct)
      make(direct, Deadline{std::chrono::seconds{30}});
    throw;
  }
}

std::vector<Json> DeploymentPeer::wanted_triggers(const Release& release,
                                                  const std::string& subscriber) const {
  std::map<std::string, Json> by_name;
  for (const auto& subscription : release.function.subscriptions) {
    auto identity = subscription.broker;
    for (const auto& [key, value] : subscription.filters) identity += fmt::format("|{}={}", key, value);
    const auto name = trigger_prefix(release.ref()) + sha256_hex(identity).substr(0, 8);
    auto& trigger = by_name[name] =
        make_trigger({name, release.namespace_name}, subscription, JsonObject{{"uri", subscriber}});
    set_at(trigger, {"metadata", "annotations", manager_annotation}, trigger_manager);
  }
  std::vector<Json> all;
  for (const auto& [name, trigger] : by_name) all.push_back(trigger);
  return all;
}

Triggers DeploymentPeer::triggers(const FunctionRef& ref, const Deadline& deadline) const {
  // The Triggers of the function "a-trigger-b" also begin with "a-trigger-".
  const auto is_ours = [prefix = trigger_prefix(ref)](const Json& trigger) {
    const auto name = kube::name_of(trigger);
    return name.starts_with(prefix) && name.find('-', prefix.size()) == std::string::npos &&
           text_at(trigger, {"metadata", "annotations", manager_annotation}) == trigger_manager;
  };
  return {*client, ref.namespace_name, is_ours, deadline};
}

/// Nothing if it is Knative's.
std::optional<Outcome::Change> DeploymentPeer::put_service(const Release& release, const Json& deployment,
                                                           const Deadline& deadline) const {
  const auto written = put(*client, services(), release.ref(), deadline, [&](Json& service) {
    if (!kube::uid_of(service).empty() && !is_deployments_function(service)) return;
    update_service(service, release, deployment).record_in(service);
  });
  return is_deployments_function(written.object) ? std::optional{written.change} : std::nullopt;
}

void DeploymentPeer::warn_of_fixed_labels(const Json& live, const Release& release) const {
  const auto metadata = metadata_for(release, name_);
  for (const auto& [key, value] : string_map_at(live, {"spec", "selector", "matchLabels"})) {
    if (text_at(metadata, {"labels", key}) == value) continue;
    progress.warning(
        fmt::format("the pods keep the label {}={}, which is in the Deployment's selector, until the "
                    "function is deleted",
                    key, value));
  }
}

/// Old pods that are already ending are not waited for.
RolloutState DeploymentPeer::judge(const Json& deployment) const {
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
            return newest_pods(*client, deployment, deadline);
          }};
}

}  // namespace slipway::function
