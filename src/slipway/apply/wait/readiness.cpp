#include "slipway/apply/wait/readiness.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>

#include "slipway/base/text/text.hpp"
#include "slipway/kube/object.hpp"
#include "slipway/kube/pod/trouble.hpp"

namespace slipway::apply {
namespace {

using kube::condition_of;

std::int64_t status_count(const Json& live, std::string_view field) {
  return integer_at(live, {"status", field}).value_or(0);
}
std::int64_t wanted_replicas(const Json& live) {
  return integer_at(live, {"spec", "replicas"}).value_or(1);
}

/// False if the condition, or else the status that it is part of, is about an earlier generation.
bool is_current(const kube::Condition& condition, const Json& live) {
  const auto observed = condition.observed_generation ? condition.observed_generation
                                                      : integer_at(live, {"status", "observedGeneration"});
  return !observed || observed >= integer_at(live, {"metadata", "generation"});
}

Verdict await_condition(const Json& live, std::string_view type) {
  const auto condition = condition_of(live, type);
  if (!condition.exists()) return Verdict::pending(fmt::format("no {} condition yet", type));
  if (!is_current(condition, live)) {
    return Verdict::pending(fmt::format("its {} condition is about an earlier generation", type));
  }
  return condition.is_true() ? Verdict::done() : Verdict::pending(condition.describe());
}

struct Count {
  std::string_view field;
  std::int64_t wanted;
};

/// Each status field must reach its count, and no more than `most_pods` may be left.
Verdict await_counts(const Json& live, std::int64_t most_pods, std::initializer_list<Count> counts) {
  for (const auto& [field, wanted] : counts) {
    if (const auto count = status_count(live, field); count < wanted) {
      const auto failure = condition_of(live, "ReplicaFailure");
      return Verdict::pending(failure.is_true() ? failure.describe()
                                                : fmt::format("{} is {} of {}", field, count, wanted));
    }
  }
  const auto surplus = status_count(live, "replicas") - most_pods;
  return surplus > 0 ? Verdict::pending(fmt::format("{} still to end", count_of(surplus, "pod")))
                     : Verdict::done();
}

/// With OnDelete, pods stay as they are until someone deletes them.
bool updates_its_pods(const Json& live) {
  return text_at(live, {"spec", "updateStrategy", "type"}) != "OnDelete";
}

/// Its controller scales the ReplicaSets that it has, and does no more. If it was paused in the middle of a
/// rollout, the surge stays.
Verdict paused_deployment(const Json& live) {
  const auto wanted = wanted_replicas(live);
  const auto present = status_count(live, "replicas");
  const bool never_rolled_out =
      integer_at(live, {"status", "observedGeneration"}) &&
      find_at(live, {"metadata", "annotations", "deployment.kubernetes.io/revision"}) == nullptr;
  if (wanted > 0 && present == 0 && never_rolled_out) {
    return Verdict::failed("it was created paused, and gets no pods until it is resumed");
  }
  const bool may_have_surge = wanted > 0 && status_count(live, "updatedReplicas") < present;
  const auto staying = may_have_surge ? std::max(wanted, present) : wanted;
  return await_counts(live, staying,
                      {{"replicas", staying}, {"readyReplicas", staying}, {"availableReplicas", staying}});
}

Verdict deployment(const Json& live) {
  if (flag_at(live, {"spec", "paused"})) return paused_deployment(live);
  const auto progressing = condition_of(live, "Progressing");
  if (progressing.reason == "ProgressDeadlineExceeded") return Verdict::setback(progressing.describe());
  const auto wanted = wanted_replicas(live);
  auto counts = await_counts(live, wanted,
                             {{"replicas", wanted},
                              {"updatedReplicas", wanted},
                              {"readyReplicas", wanted},
                              {"availableReplicas", wanted}});
  if (counts.state != Verdict::State::done) return counts;
  constexpr std::int64_t no_deadline = std::numeric_limits<std::int32_t>::max();
  const bool has_deadline =
      integer_at(live, {"spec", "progressDeadlineSeconds"}).value_or(no_deadline) != no_deadline;
  if (has_deadline && !(progressing.is_true() && progressing.reason == "NewReplicaSetAvailable")) {
    return Verdict::pending("its new ReplicaSet is not available yet");
  }
  return await_condition(live, "Available");
}

Verdict stateful_set(const Json& live) {
  const auto wanted = wanted_replicas(live);
  const auto available = integer_at(live, {"spec", "minReadySeconds"}) > 0 ? wanted : 0;
  auto counts = await_counts(
      live, wanted, {{"replicas", wanted}, {"readyReplicas", wanted}, {"availableReplicas", available}});
  if (counts.state != Verdict::State::done || !updates_its_pods(live) || wanted == 0) return counts;
  if (const auto partition = integer_at(live, {"spec", "updateStrategy", "rollingUpdate", "partition"})) {
    return await_counts(live, wanted, {{"updatedReplicas", wanted - *partition}});
  }
  if (text_at(live, {"status", "currentRevision"}) != text_at(live, {"status", "updateRevision"})) {
    return Verdict::pending("it is still rolling out a new revision");
  }
  return await_counts(live, wanted, {{"currentReplicas", wanted}});
}

Verdict daemon_set(const Json& live) {
  if (!integer_at(live, {"status", "observedGeneration"})) {
    return Verdict::pending("its controller has not seen it yet");
  }
  const auto wanted = status_count(live, "desiredNumberScheduled");
  return await_counts(live, wanted,
                      {{"currentNumberScheduled", wanted},
                       {"updatedNumberScheduled", updates_its_pods(live) ? wanted : 0},
                       {"numberAvailable", wanted},
                       {"numberReady", wanted}});
}

Verdict replica_set(const Json& live) {
  if (const auto failure = condition_of(live, "ReplicaFailure"); failure.is_true()) {
    return Verdict::pending(failure.describe());
  }
  const auto wanted = wanted_replicas(live);
  return await_counts(live, wanted,
                      {{"replicas", wanted}, {"readyReplicas", wanted}, {"availableReplicas", wanted}});
}

std::string last_write_to_spec(const Json& live) {
  std::string latest;
  for (const auto& entry : items_at(live, {"metadata", "managedFields"})) {
    if (find_at(entry, {"fieldsV1", "f:spec"}) != nullptr) {
      latest = std::max(latest, text_at(entry, {"time"}));
    }
  }
  return latest;
}

/// The runtime gives an image's name in full, and a digest only in the ID.
bool reports_image(const Json& status, const std::string& image) {
  if (const auto digest = cut(image, "@"); digest.found) {
    return text_at(status, {"imageID"}).ends_with(digest.after);
  }
  const auto reported = "/" + text_at(status, {"image"});
  return reported.ends_with("/" + image) || reported.ends_with("/" + image + ":latest");
}

/// A pod whose image is edited stays ready until the container has stopped. The name alone proves nothing,
/// since the runtime may report another tag of the same image.
bool runs_an_earlier_image(const Json& live) {
  if (integer_at(live, {"metadata", "generation"}) <= 1) return false;
  for (const auto& container : items_at(live, {"spec", "containers"})) {
    for (const auto& status : items_at(live, {"status", "containerStatuses"})) {
      const auto started = text_at(status, {"state", "running", "startedAt"});
      if (text_at(status, {"name"}) == text_at(container, {"name"}) && !started.empty() &&
          started < last_write_to_spec(live) && !reports_image(status, text_at(container, {"image"}))) {
        return true;
      }
    }
  }
  return false;
}

/// Such a pod can neither be ready nor succeed, however long its other containers run.
bool has_lost_a_container(const Json& live) {
  return text_at(live, {"spec", "restartPolicy"}) == "Never" &&
         std::ranges::any_of(items_at(live, {"status", "containerStatuses"}), [](const Json& status) {
           return integer_at(status, {"state", "terminated", "exitCode"}).value_or(0) != 0;
         });
}

Verdict pod(const Json& live) {
  const auto trouble = kube::PodTrouble::of(live);
  if (trouble.kind == kube::PodTrouble::Kind::none) {
    return runs_an_earlier_image(live) ? Verdict::pending("it still runs its earlier image")
                                       : Verdict::done();
  }
  if (text_at(live, {"status", "phase"}) == "Failed") return Verdict::failed(trouble.description);
  const bool is_set_back =
      trouble.is_hopeless() || trouble.reason == "CrashLoopBackOff" || has_lost_a_container(live);
  return is_set_back ? Verdict::setback(trouble.description) : Verdict::pending(trouble.description);
}

Verdict job(const Json& live) {
  if (const auto failure = condition_of(live, "Failed"); failure.is_true())
    return Verdict::failed(failure.describe());
  const bool is_held = flag_at(live, {"spec", "suspend"}) || integer_at(live, {"spec", "parallelism"}) == 0;
  if (condition_of(live, "Complete").is_true() || is_held) return Verdict::done();
  return Verdict::pending(fmt::format("not complete: {} active, {} succeeded, {} failed",
                                      status_count(live, "active"), status_count(live, "succeeded"),
                                      status_count(live, "failed")));
}

Verdict claim(const Json& live) {
  const auto phase = text_at(live, {"status", "phase"});
  if (phase == "Lost") return Verdict::failed("it has lost its volume");
  return phase == "Bound" ? Verdict::done() : Verdict::pending("it is not bound");
}

Verdict service(const Json& live) {
  const bool lacks_address = text_at(live, {"spec", "type"}) == "LoadBalancer" &&
                             items_at(live, {"status", "loadBalancer", "ingress"}).empty();
  return lacks_address ? Verdict::pending("its load balancer has no address") : Verdict::done();
}

Verdict definition(const Json& live) {
  if (auto names = assess_names(live); names.state != Verdict::State::done) return names;
  const auto established = condition_of(live, "Established");
  if (established.is_false() && established.reason != "Installing")
    return Verdict::failed(established.describe());
  return await_condition(live, "Established");
}

struct Rule {
  std::string_view group;
  std::string_view kind;
  Verdict (*assess)(const Json&);
  bool runs_pods = false;
};

constexpr std::array rules{
    Rule{"apps", "Deployment", deployment, true},
    Rule{"apps", "StatefulSet", stateful_set, true},
    Rule{"apps", "DaemonSet", daemon_set, true},
    Rule{"apps", "ReplicaSet", replica_set, true},
    Rule{"", "ReplicationController", replica_set, true},
    Rule{"", "Pod", pod, true},
    Rule{"batch", "Job", job, true},
    Rule{"", "PersistentVolumeClaim", claim},
    Rule{"", "Service", service},
    Rule{"apiextensions.k8s.io", "CustomResourceDefinition", definition},
    Rule{"apiregistration.k8s.io", "APIService",
         [](const Json& live) { return await_condition(live, "Available"); }},
    Rule{"gateway.networking.k8s.io", "Gateway",
         [](const Json& live) { return await_condition(live, "Programmed"); }},
};

const Rule* rule_for(const kube::ObjectRef& ref) {
  const auto* found =
      std::ranges::find_if(rules, [&](const Rule& rule) { return ref.is(rule.group, rule.kind); });
  return found != rules.end() ? found : nullptr;
}

}  // namespace

Verdict assess_readiness(const kube::ObjectRef& ref, const Json& live, bool expects_ready) {
  if (kube::is_terminating(live)) return Verdict::pending("it is being deleted");
  if (is_status_behind(live)) {
    return Verdict::pending(fmt::format("its controller has seen generation {} of {}",
                                        status_count(live, "observedGeneration"),
                                        integer_at(live, {"metadata", "generation"}).value_or(0)));
  }
  if (const auto busy = condition_of(live, "Reconciling"); busy.is_true())
    return Verdict::pending(busy.describe());
  if (const auto stalled = condition_of(live, "Stalled"); stalled.is_true() && is_current(stalled, live)) {
    return Verdict::failed(stalled.describe());
  }

  // Knative Serving ships this one, and looks at it only if internal TLS is on.
  if (ref.is("networking.internal.knative.dev", "Certificate") && ref.name == "routing-serving-certs" &&
      !condition_of(live, "Ready").exists()) {
    return Verdict::done();
  }
  if (const auto* rule = rule_for(ref)) return rule->assess(live);
  return expects_ready || condition_of(live, "Ready").exists() ? await_condition(live, "Ready")
                                                               : Verdict::done();
}

Verdict assess_condition(const kube::ObjectRef& ref, const Json& live, std::string_view type) {
  // When a cluster starts again, the count is taken back before the controller corrects the condition.
  const bool is_refuted = ref.is("apps", "Deployment") && type == "Available" &&
                          status_count(live, "replicas") > 0 && status_count(live, "availableReplicas") == 0;
  const auto verdict = await_condition(live, type);
  return verdict.state == Verdict::State::done && is_refuted
             ? Verdict::pending("none of its pods is available")
             : verdict;
}

/// The condition has no generation, so only its content shows whether it is about an earlier edit. And the
/// server leaves it as it is once the names are those that it has accepted.
Verdict assess_names(const Json& crd) {
  const auto& names = value_at(crd, {"spec", "names"});
  const auto accepted = condition_of(crd, "NamesAccepted");
  if (!names.is_null() && names == value_at(crd, {"status", "acceptedNames"})) {
    if (!accepted.is_false() || condition_of(crd, "Established").is_true()) return Verdict::done();
    return Verdict::failed(
        "its names clashed at first, and the server does not look again; delete it and create it anew");
  }
  const auto in_use = cut(cut(accepted.message, "\"").after, "\"");
  const bool is_mended = in_use.found && !contains(to_json(names), fmt::format("\"{}\"", in_use.before));
  if (accepted.is_false() && !is_mended) return Verdict::failed("its names clash: " + accepted.describe());
  return Verdict::pending("its names are not accepted yet");
}

bool is_status_behind(const Json& live) {
  const auto observed = integer_at(live, {"status", "observedGeneration"});
  const auto generation = integer_at(live, {"metadata", "generation"});
  return observed && generation && observed != generation;
}

bool promises_ready_condition(const Json& crd, std::string_view version) {
  for (const auto& each : items_at(crd, {"spec", "versions"})) {
    if (text_at(each, {"name"}) != version) continue;
    for (const auto& column : items_at(each, {"additionalPrinterColumns"})) {
      const auto path = text_at(column, {"jsonPath"});
      if (path.starts_with(".status.conditions[") &&
          (contains(path, "\"Ready\"") || contains(path, "'Ready'"))) {
        return true;
      }
    }
  }
  return false;
}

bool is_workload(const kube::ObjectRef& ref) {
  const auto* rule = rule_for(ref);
  return rule != nullptr && rule->runs_pods;
}

bool has_status(const kube::ObjectRef& ref) {
  return ref.group != "rbac.authorization.k8s.io" &&
         !(ref.group.empty() && is_one_of(ref.kind, {"ConfigMap", "Secret", "ServiceAccount"}));
}

}  // namespace slipway::apply
