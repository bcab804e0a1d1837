#include "slipway/apply/wait/workload.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/text/text.hpp"
#include "slipway/kube/object.hpp"
#include "slipway/kube/pod/trouble.hpp"
#include "slipway/kube/selector.hpp"

namespace slipway::apply {
namespace {

using enum Verdict::State;
using kube::PodTrouble;

std::string format_requirement(const Json& requirement) {
  auto key = text_at(requirement, {"key"});
  const auto test = text_at(requirement, {"operator"});
  if (test == "Exists") return key;
  if (test == "DoesNotExist") return "!" + key;
  return fmt::format("{} {} ({})", key, to_lower(test), join(strings_at(requirement, {"values"}), ","));
}

bool is_ready(const Json& pod) {
  return !kube::is_terminating(pod) && kube::condition_of(pod, "Ready").is_true() &&
         PodTrouble::of(pod).kind != PodTrouble::Kind::restarted;
}

bool has_failed(const Json& pod) {
  return text_at(pod, {"status", "phase"}) == "Failed";
}

/// Each container's image and pull policy, by its name.
StringMap images_in(const Json& pod_spec) {
  StringMap images;
  for (const auto* list : {"initContainers", "containers"}) {
    for (const auto& container : items_at(pod_spec, {list})) {
      images[text_at(container, {"name"})] =
          text_at(container, {"image"}) + " " + text_at(container, {"imagePullPolicy"});
    }
  }
  return images;
}

}  // namespace

kube::Collection Workload::selected_pods() const {
  const auto& selector = value_at(live_, {"spec", "selector"});
  const auto& labels = ref_.kind == "ReplicationController" ? selector : value_at(selector, {"matchLabels"});
  std::vector terms{kube::format_selector(string_map_at(labels, {}))};
  for (const auto& each : items_at(selector, {"matchExpressions"})) terms.push_back(format_requirement(each));
  std::erase(terms, "");
  return {.resource = kube::builtin::pods(),
          .namespace_name = ref_.namespace_name,
          .label_selector = join(terms, ","),
          .quiet = true};
}

bool Workload::owns(const Json& pod) const {
  return std::ranges::any_of(items_at(pod, {"metadata", "ownerReferences"}), [&](const Json& owner) {
    if (ref_.kind != "Deployment") return text_at(owner, {"uid"}) == kube::uid_of(live_);
    // A Deployment names its ReplicaSets by this rule, which spares reading them.
    return text_at(owner, {"name"}) ==
           ref_.name + "-" + text_at(pod, {"metadata", "labels", "pod-template-hash"});
  });
}

std::int64_t Workload::pods_wanted() const {
  if (ref_.kind == "Job") return 0;
  if (ref_.kind == "DaemonSet") return integer_at(live_, {"status", "desiredNumberScheduled"}).value_or(0);
  return integer_at(live_, {"spec", "replicas"}).value_or(1);
}

Verdict Workload::corrected(Verdict verdict, std::span<const Json> pods) const {
  if (verdict.state == done) {
    // Without any pod, it is a test that plays the controller, and its word is all there is.
    const auto ready = std::ranges::count_if(pods, is_ready);
    if (pods.empty() || ready >= pods_wanted()) return verdict;
    return {pending, fmt::format("{} of {} ready", ready, count_of(pods_wanted(), "pod"))};
  }
  if (verdict.state == failed || integer_at(live_, {"spec", "replicas"}) == 0) return verdict;
  for (const auto& pod : pods) {
    if (kube::is_terminating(pod) || has_failed(pod)) continue;
    const auto trouble = PodTrouble::of(pod);
    if (has_template_images(pod)) {
      if (trouble.is_hopeless()) return Verdict::setback(trouble.description);
    } else if (trouble.is_hopeless() || (trouble.kind == PodTrouble::Kind::image && has_old_revision(pod))) {
      if (const auto remedy = how_to_replace(pod); !remedy.empty()) {
        return Verdict::setback(
            fmt::format("{}; that pod will not be replaced until you {}", trouble.description, remedy));
      }
    }
  }
  return verdict;
}

const Json* Workload::most_troubled(std::span<const Json> pods) const {
  const auto weight = [this](const Json& pod) {
    const auto kind = kube::is_terminating(pod) ? PodTrouble::Kind::none : PodTrouble::of(pod).kind;
    // A pod that was evicted lingers beside its successor, which tells more once it has anything to tell.
    const bool is_history = has_failed(pod) && ref_.kind != "Job";
    const bool is_silent =
        kind == PodTrouble::Kind::starting && items_at(pod, {"status", "containerStatuses"}).empty();
    return std::tuple{kind != PodTrouble::Kind::none,
                      has_template_images(pod),
                      !is_silent,
                      !is_history,
                      kind,
                      text_at(pod, {"metadata", "creationTimestamp"})};
  };
  const auto worst = std::ranges::max_element(pods, {}, weight);
  return worst != pods.end() && std::get<0>(weight(*worst)) ? &*worst : nullptr;
}

bool Workload::has_template_images(const Json& pod) const {
  return std::ranges::includes(images_in(value_at(pod, {"spec"})),
                               images_in(value_at(live_, {"spec", "template", "spec"})));
}

/// Only a StatefulSet's status tells.
bool Workload::has_old_revision(const Json& pod) const {
  return ref_.kind == "StatefulSet" && text_at(pod, {"metadata", "labels", "controller-revision-hash"}) !=
                                           text_at(live_, {"status", "updateRevision"});
}

/// For a pod that is not ready, and differs from the template. Empty if the controller replaces it unasked.
std::string Workload::how_to_replace(const Json& pod) const {
  if (flag_at(live_, {"spec", "paused"})) return "resume the Deployment";
  // A StatefulSet that goes in order waits for a pod to be ready before it replaces it, even after a
  // rollback.
  const bool is_stranded =
      has_old_revision(pod) && text_at(live_, {"spec", "podManagementPolicy"}) != "Parallel";
  const bool never_updates = is_one_of(ref_.kind, {"ReplicaSet", "ReplicationController"}) ||
                             text_at(live_, {"spec", "updateStrategy", "type"}) == "OnDelete";
  return is_stranded || never_updates ? "delete it" : "";
}

}  // namespace slipway::apply
