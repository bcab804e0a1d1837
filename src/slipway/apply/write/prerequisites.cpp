#include "slipway/apply/write/prerequisites.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "slipway/base/text/text.hpp"

namespace slipway::apply {
namespace {

/// A refusal with these words depends on the objects of this kind.
struct Dependency {
  std::string_view words;
  std::string_view kind;
  /// A new object of the kind can only add to the limits.
  bool only_if_configured = true;
};

constexpr std::array dependencies{
    Dependency{"violates PodSecurity", "Namespace"},
    Dependency{"exceeded quota", "ResourceQuota"},
    Dependency{"failed quota", "ResourceQuota"},
    Dependency{"failed quota", "LimitRange", false},
    Dependency{" usage per ", "LimitRange"},
    Dependency{"limit to request ratio per", "LimitRange"},
    Dependency{"the storageclass that provisions the pvc must support resize", "StorageClass", false},
    Dependency{"provided port is already allocated", "Service"},
    Dependency{"does not reference that secret", "ServiceAccount"},
};

bool is_in_reach(const kube::ObjectRef& changed, const kube::ObjectRef& refused) {
  if (is_namespace(changed)) return changed.name == refused.namespace_name;
  return changed.namespace_name.empty() || changed.namespace_name == refused.namespace_name;
}

bool is_dependency(const Target& changed, std::string_view message) {
  return std::ranges::any_of(dependencies, [&](const Dependency& each) {
    return each.kind == changed.ref().kind && contains(message, each.words) &&
           (!each.only_if_configured || changed.change.action == Action::configured);
  });
}

/// `message` is in lower case.
bool is_missed(const Target& created, const kube::ObjectRef& refused, std::string_view message) {
  const auto& ref = created.ref();
  const auto kind = to_lower(ref.kind);
  const auto not_found = fmt::format("\"{}\" not found", to_lower(ref.name));
  // For a binding whose role is missing, the server names the wrong resource.
  if (ref.kind.ends_with("Role") && refused.kind.ends_with("RoleBinding")) {
    return contains(message, not_found);
  }
  for (const auto& noun : {kind, created.resource->plural}) {
    if (contains(message, fmt::format(" {} {}", noun, not_found)) ||
        contains(message, fmt::format(" {}.{} {}", noun, ref.group, not_found))) {
      return true;
    }
  }
  return contains(message, fmt::format("no {} with name {} was found", kind, ref.name));
}

}  // namespace

bool Prerequisites::may_lift(const Target& refused, const kube::Status& refusal) const {
  if (changed_.empty()) return false;
  const auto lowered = " " + to_lower(refusal.message);
  const Json parameters = parameter_kind_in(refusal);
  return std::ranges::any_of(changed_, [&](const Target* each) {
    if (each->ref().kind == text_at(parameters, {"kind"})) return true;
    return is_in_reach(each->ref(), refused.ref()) &&
           (is_dependency(*each, refusal.message) ||
            (each->change.action == Action::created && is_missed(*each, refused.ref(), lowered)));
  });
}

bool Prerequisites::may_start_webhook(const kube::Status& refusal) const {
  const bool behind_a_service = contains(refusal.message, ".svc:");
  return std::ranges::any_of(changed_, [&](const Target* each) {
    const auto& ref = each->ref();
    if (ref.kind.ends_with("WebhookConfiguration")) return each->change.action == Action::configured;
    return is_one_of(ref.kind,
                     {"Deployment", "StatefulSet", "DaemonSet", "Pod", "Service", "EndpointSlice"}) &&
           (!behind_a_service || contains(refusal.message, fmt::format(".{}.svc:", ref.namespace_name)));
  });
}

/// The `paramKind` of the admission policy that refused, or null.
Json Prerequisites::parameter_kind_in(const kube::Status& refusal) const {
  static const kube::Resource policies{"admissionregistration.k8s.io", "v1", "ValidatingAdmissionPolicy",
                                       "validatingadmissionpolicies"};
  const auto name = cut(cut(refusal.message, "ValidatingAdmissionPolicy '").after, "'").before;
  if (name.empty()) return nullptr;
  const auto policy = operation_.client.send({.path = policies.path({}, name)}, operation_.deadline);
  return value_at(parse_json_or_null(policy.body), {"spec", "paramKind"});
}

}  // namespace slipway::apply
