#include "slipway/apply/readiness.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "slipway/base/duration.hpp"
#include "slipway/base/text.hpp"
#include "slipway/kube/object.hpp"

namespace slipway::apply {
namespace {

using namespace std::chrono_literals;
using kube::condition_of;

Verdict done() {
  return {Verdict::State::done};
}
Verdict pending(std::string why) {
  return {Verdict::State::pending, std::move(why)};
}
Verdict failed(std::string why) {
  return {Verdict::State::failed, std::move(why)};
}

std::int64_t status_count(const Json& live, std::string_view field) {
  return integer_at(live, {"status", field}).value_or(0);
}
std::int64_t wanted_replicas(const Json& live) {
  return integer_at(live, {"spec", "replicas"}).value_or(1);
}

Verdict await_condition(const Json& live, std::string_view type) {
  const auto condition = condition_of(live, type);
  if (!condition.exists()) return pending(fmt::format("no {} condition yet", type));
  if (condition.observed_generation &&
      condition.observed_generation != integer_at(live, {"metadata", "generation"})) {
    return pending(fmt::format("its {} condition is about an older generation", type));
  }
  return condition.is_true() ? done() : pending(condition.describe());
}

/// Every one of the status fields must reach `wanted`, and no pod beyond that may be left.
Verdict await_counts(const Json& live, std::int64_t wanted, std::initializer_list<std::string_view> fields) {
  for (const auto field : fields) {
    if (const auto count = status_count(live, field); count < wanted) {
      return pending(fmt::format("{} is {} of {}", field, count, wanted));
    }
  }
  const auto surplus = status_count(live, "replicas") - wanted;
  return surplus > 0 ? pending(fmt::format("{} still to end", count_of(surplus, "pod"))) : done();
}

Verdict deployment(const Json& live) {
  const auto progressing = condition_of(live, "Progressing");
  if (progressing.reason == "ProgressDeadlineExceeded") return failed(progressing.describe());
  auto counts = await_counts(live, wanted_replicas(live),
                             {"replicas", "updatedReplicas", "readyReplicas", "availableReplicas"});
  if (counts.state != Verdict::State::done) {
    const auto failure = condition_of(live, "ReplicaFailure");
    return failure.is_true() ? pending(failure.describe()) : counts;
  }
  constexpr std::int64_t no_deadline = std::numeric_limits<std::int32_t>::max();
  const bool has_deadline =
      integer_at(live, {"spec", "progressDeadlineSeconds"}).value_or(no_deadline) != no_deadline;
  if (has_deadline && !(progressing.is_true() && progressing.reason == "NewReplicaSetAvailable")) {
    return pending("its new ReplicaSet is not available yet");
  }
  return await_condition(live, "Available");
}

Verdict stateful_set(const Json& live) {
  if (text_at(live, {"spec", "updateStrategy", "type"}) == "OnDelete") return done();
  const auto wanted = wanted_replicas(live);
  if (auto counts = await_counts(live, wanted, {"replicas", "readyReplicas"});
      counts.state != Verdict::State::done) {
    return counts;
  }
  if (const auto partition = integer_at(live, {"spec", "updateStrategy", "rollingUpdate", "partition"})) {
    const auto updated = status_count(live, "updatedReplicas");
    return updated >= wanted - *partition
               ? done()
               : pending(fmt::format("updatedReplicas is {} of {}", updated, wanted - *partition));
  }
  if (text_at(live, {"status", "currentRevision"}) != text_at(live, {"status", "updateRevision"})) {
    return pending("it is still rolling out a new revision");
  }
  return await_counts(live, wanted, {"currentReplicas"});
}

Verdict daemon_set(const Json& live) {
  if (!integer_at(live, {"status", "observedGeneration"})) {
    return pending("its controller has not seen it yet");
  }
  return await_counts(live, status_count(live, "desiredNumberScheduled"),
                      {"currentNumberScheduled", "updatedNumberScheduled", "numberAvailable", "numberReady"});
}

Verdict replica_set(const Json& live) {
  if (const auto failure = condition_of(live, "ReplicaFailure"); failure.is_true()) {
    return pending(failure.describe());
  }
  return await_counts(live, wanted_replicas(live),
                      {"fullyLabeledReplicas", "availableReplicas", "readyReplicas"});
}

Verdict pod(const Json& live) {
  const auto phase = text_at(live, {"status", "phase"});
  if (phase == "Succeeded" || (phase == "Running" && condition_of(live, "Ready").is_true())) return done();
  if (phase == "Failed") {
    return failed(std::string{trim("the pod failed " + text_at(live, {"status", "message"}))});
  }

  std::string waiting;
  for (const auto* list : {"containerStatuses", "initContainerStatuses"}) {
    for (const auto& container : items_at(live, {"status", list})) {
      const auto reason = text_at(container, {"state", "waiting", "reason"});
      if (!reason.empty()) {
        waiting = fmt::format("container {} is in {}", text_at(container, {"name"}), reason);
      }
      if (reason == "CrashLoopBackOff") return failed(waiting);
    }
  }
  if (const auto scheduled = condition_of(live, "PodScheduled"); scheduled.reason == "Unschedulable") {
    const auto age =
        std::chrono::system_clock::now() - parse_timestamp(text_at(live, {"metadata", "creationTimestamp"}));
    return age > 15s ? failed(scheduled.describe()) : pending(scheduled.describe());
  }
  return pending(waiting.empty() ? fmt::format("it is {} and not ready", phase.empty() ? "Pending" : phase)
                                 : waiting);
}

Verdict job(const Json& live) {
  if (const auto failure = condition_of(live, "Failed"); failure.is_true()) return failed(failure.describe());
  if (condition_of(live, "Complete").is_true() || flag_at(live, {"spec", "suspend"})) return done();
  return pending(fmt::format("not complete: {} active, {} succeeded, {} failed", status_count(live, "active"),
                             status_count(live, "succeeded"), status_count(live, "failed")));
}

Verdict claim(const Json& live) {
  return text_at(live, {"status", "phase"}) == "Bound" ? done() : pending("it is not bound");
}

Verdict service(const Json& live) {
  const bool lacks_address = text_at(live, {"spec", "type"}) == "LoadBalancer" &&
                             items_at(live, {"status", "loadBalancer", "ingress"}).empty();
  return lacks_address ? pending("its load balancer has no address") : done();
}

Verdict definition(const Json& live) {
  if (const auto names = condition_of(live, "NamesAccepted"); names.is_false()) {
    return failed(names.describe());
  }
  const auto established = condition_of(live, "Established");
  if (established.is_false() && established.reason != "Installing") return failed(established.describe());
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
  if (kube::is_terminating(live)) return pending("it is being deleted");
  const auto observed = integer_at(live, {"status", "observedGeneration"});
  const auto generation = integer_at(live, {"metadata", "generation"});
  if (observed && generation && observed != generation) {
    return pending(fmt::format("its controller has seen generation {} of {}", *observed, *generation));
  }
  if (const auto busy = condition_of(live, "Reconciling"); busy.is_true()) return pending(busy.describe());
  if (const auto stalled = condition_of(live, "Stalled"); stalled.is_true()) {
    return failed(stalled.describe());
  }

  if (const auto* rule = rule_for(ref)) return rule->assess(live);
  return expects_ready || condition_of(live, "Ready").exists() ? await_condition(live, "Ready") : done();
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
