#include "slipway/cluster/node/policies.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "slipway/base/backoff.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/document/read/document.hpp"
#include "slipway/kube/object.hpp"
#include "slipway/sandbox/id_map.hpp"

namespace slipway::cluster {
namespace {

using namespace std::chrono_literals;

struct Policy {
  std::string_view name;
  std::string_view action;
  bool is_for_lack_of_cgroups;
  std::string_view spec;
};

static_assert(sandbox::id_count == 65536, "a policy spells this out");

constexpr Policy runnable_pods{"runnable-pods.slipway.dev", "Deny", false, R"yaml(
matchConstraints:
  resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
variables:
  - name: contexts
    expression: >-
      ([object.spec] + object.spec.containers + object.spec.?initContainers.orValue([]))
        .filter(each, has(each.securityContext)).map(each, each.securityContext)
validations:
  - expression: >-
      variables.contexts.all(each,
        ([each.?runAsUser.orValue(0), each.?runAsGroup.orValue(0), each.?fsGroup.orValue(0)] +
          each.?supplementalGroups.orValue([])).all(id, id < 65536))
    reason: Forbidden
    message: >-
      Slipway's node has the user and group IDs up to 65535; lower runAsUser, runAsGroup, fsGroup or supplementalGroups
  - expression: object.spec.?hostUsers.orValue(true) == true
    reason: Forbidden
    message: >-
      Slipway's node is in a user namespace already, and has no IDs left for a pod's own; leave out hostUsers: false
  - expression: >-
      object.spec.?securityContext.?sysctls.orValue([]).all(each, !each.name.endsWith('ping_group_range') ||
        each.value.findAll('[0-9]+').all(id, double(id) < 65536.0))
    reason: Forbidden
    message: >-
      Slipway's node has the group IDs up to 65535; set net.ipv4.ping_group_range to "0 65535"
)yaml"};

constexpr Policy no_resize{"no-resize.slipway.dev", "Deny", true, R"(
matchConstraints:
  resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods/resize]}]
validations:
  - expression: "false"
    reason: Forbidden
    message: Slipway's node has no cgroups, so it cannot resize a pod in place; replace the pod instead
)"};

constexpr Policy no_limits{"no-limits.slipway.dev", "Warn", true, R"yaml(
matchConstraints:
  resourceRules:
    - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
    - apiGroups: [apps, batch]
      apiVersions: [v1]
      operations: [CREATE, UPDATE]
      resources: [deployments, statefulsets, daemonsets, jobs, cronjobs]
variables:
  - name: workload
    expression: object.spec.?jobTemplate.orValue(object)
  - name: pod
    expression: variables.workload.spec.?template.orValue(variables.workload).spec
validations:
  - expression: >-
      ([variables.pod] + variables.pod.containers + variables.pod.?initContainers.orValue([]))
        .all(each, !each.?resources.?limits.orValue({}).exists(name, name in ['cpu', 'memory']))
    message: >-
      Slipway's node has no cgroups on this host, so limits on CPU and memory do not hold; slipway doctor says why
)yaml"};

/// Whether the policy has its say on a dry run of a pod with this container.
bool objects_to(kube::Client& client, const Policy& policy, std::string_view container,
                const Deadline& deadline) {
  const auto response = client.send(
      {.method = "POST",
       .path = kube::builtin::pods().path("default"),
       .query = {{"dryRun", "All"}},
       .body = fmt::format(
           R"({{"metadata": {{"name": "probe"}}, "spec": {{"containers": [{{"name": "c", "image": "none", {}}}]}}}})",
           container),
       .quiet = true},
      deadline);
  return contains(response.body, policy.name) ||
         std::ranges::any_of(response.headers,
                             [&](const auto& header) { return contains(header.second, policy.name); });
}

}  // namespace

std::vector<PolicyObject> node_policy_objects(bool has_cgroups) {
  std::vector<PolicyObject> all;
  for (const auto& policy : {runnable_pods, no_resize, no_limits}) {
    const auto add = [&](std::string kind, std::string plural, const Json& spec) {
      const JsonObject metadata{{"name", policy.name},
                                {"labels", JsonObject{{"app.kubernetes.io/managed-by", "slipway"}}}};
      all.push_back({{"admissionregistration.k8s.io", "v1", std::move(kind), std::move(plural), false},
                     JsonObject{{"metadata", metadata}, {"spec", spec}},
                     !has_cgroups || !policy.is_for_lack_of_cgroups});
    };
    add("ValidatingAdmissionPolicy", "validatingadmissionpolicies",
        document::read_values(std::string{policy.spec}, "a built-in object").at(0));
    add("ValidatingAdmissionPolicyBinding", "validatingadmissionpolicybindings",
        JsonObject{{"policyName", policy.name},
                   {"validationActions", JsonArray{std::string{policy.action}}}});
  }
  return all;
}

NodePolicies::NodePolicies(kube::Client& client, bool has_cgroups, const Progress& progress)
    : client_{client}, has_cgroups_{has_cgroups}, progress_{progress} {
  for (const auto& each : node_policy_objects(has_cgroups)) keep(each);
}

void NodePolicies::keep(const PolicyObject& policy) {
  const auto correct = [this, policy](const kube::WatchEvent& event) {
    if (event.type == kube::WatchEvent::Type::changed) return;
    if (policy.is_wanted) {
      client_.apply(policy.resource, policy.object, Deadline{1min});
    } else if (event.type == kube::WatchEvent::Type::listed && !event.objects.empty()) {
      client_.remove(policy.resource, event.objects.front(), Deadline{1min});
    }
  };
  followers_.emplace_back(client_,
                          kube::Collection{.resource = policy.resource,
                                           .name = kube::name_of(policy.object),
                                           .quiet = true,
                                           .watch_length = 1h},
                          controller::Follower::Listener{
                              correct, [this](const Error& error) { progress_.warning(error.message()); }});
}

void NodePolicies::await_effect(const Deadline& deadline) const {
  const auto are_in_force = [&] {
    return objects_to(client_, runnable_pods, R"("securityContext": {"runAsUser": 65536})", deadline) &&
           (has_cgroups_ ||
            objects_to(client_, no_limits, R"("resources": {"limits": {"cpu": "1"}})", deadline));
  };
  if (!poll_until({10ms, 25ms}, deadline, are_in_force))
    throw TimedOut{"it does not heed the node's admission policies"};
}

void require_node_policies(const Record& record) {
  for (const auto& flag : record.apiserver_args) {
    if (flag.starts_with("--disable-admission-plugins=") && contains(flag, "ValidatingAdmissionPolicy")) {
      throw Error{"a node needs the plugin ValidatingAdmissionPolicy, to refuse what it cannot do",
                  "leave that plugin enabled"};
    }
  }
  // These resize through the pod itself, and not through the subresource that the policy guards.
  const auto gates = split(record.feature_gates, ',');
  if (record.component("kubelet").version < components::Version{1, 32} &&
      std::ranges::count(gates, "InPlacePodVerticalScaling=true") > 0) {
    throw Error{"a node before 1.32 cannot resize pods in place",
                "leave out the feature gate InPlacePodVerticalScaling"};
  }
}

}  // namespace slipway::cluster
