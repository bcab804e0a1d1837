#include "slipway/cluster/node/resize_guard.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/text/text.hpp"
#include "slipway/document/read/document.hpp"

namespace slipway::cluster {
namespace {

using namespace std::chrono_literals;

constexpr auto name = "no-resize.slipway.dev";

constexpr auto policy_spec = R"(
matchConstraints:
  resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods/resize]}]
validations:
  - expression: "false"
    reason: Forbidden
    message: Slipway's node has no cgroups, so it cannot resize a pod in place; replace the pod instead
)";

kube::Resource admission_resource(std::string kind, std::string plural) {
  return {"admissionregistration.k8s.io", "v1", std::move(kind), std::move(plural), false};
}

}  // namespace

ResizeGuard::ResizeGuard(kube::Client& client, const Progress& progress) {
  const auto keep = [&](const kube::Resource& resource, const Json& spec) {
    const JsonObject metadata{{"name", name},
                              {"labels", JsonObject{{"app.kubernetes.io/managed-by", "slipway"}}}};
    const auto restore = [&client, resource, object = JsonObject{{"metadata", metadata}, {"spec", spec}}](
                             const kube::WatchEvent& event) {
      if (event.objects.empty() || event.type == kube::WatchEvent::Type::deleted) {
        client.apply(resource, object, Deadline{10s});
      }
    };
    followers_.emplace_back(
        client, kube::Collection{.resource = resource, .name = name, .quiet = true, .watch_length = 1h},
        controller::Follower::Listener{
            restore, [progress](const Error& error) { progress.warning(error.message()); }});
  };
  keep(admission_resource("ValidatingAdmissionPolicy", "validatingadmissionpolicies"),
       document::read_values(policy_spec, "a built-in object").at(0));
  keep(admission_resource("ValidatingAdmissionPolicyBinding", "validatingadmissionpolicybindings"),
       JsonObject{{"policyName", name}, {"validationActions", JsonArray{"Deny"}}});
}

void require_guarded_resizing(const Record& record) {
  constexpr auto why = "a node cannot resize pods in place";
  for (const auto& flag : record.apiserver_args) {
    if (flag.starts_with("--disable-admission-plugins=") && contains(flag, "ValidatingAdmissionPolicy")) {
      throw Error{fmt::format("{}, and needs the plugin ValidatingAdmissionPolicy to refuse that", why),
                  "leave that plugin enabled"};
    }
  }
  // These resize through the pod itself, and not through the subresource that the policy guards.
  const auto gates = split(record.feature_gates, ',');
  if (record.component("kubelet").version < components::Version{1, 32} &&
      std::ranges::count(gates, "InPlacePodVerticalScaling=true") > 0) {
    throw Error{why, "leave out the feature gate InPlacePodVerticalScaling"};
  }
}

}  // namespace slipway::cluster
