#include "slipway/apply/waiting.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "slipway/apply/observer.hpp"
#include "slipway/base/parallel.hpp"
#include "slipway/base/text.hpp"

namespace slipway::apply {
namespace {

constexpr std::string_view no_node = "it cannot become ready, because the cluster has no node";

/// Of the targets' resources, those whose CRD promises a Ready condition.
std::set<const kube::Resource*> resources_promising_ready(const Operation& operation,
                                                          const Targets& targets) {
  std::set<const kube::Resource*> distinct;
  for (const auto* target : targets) {
    if (contains(target->ref().group, ".") && has_status(target->ref()) && !is_crd(target->ref())) {
      distinct.insert(target->resource);
    }
  }
  std::vector<const kube::Resource*> resources{distinct.begin(), distinct.end()};
  parallel_for_each(resources, requests_in_flight, [&](const kube::Resource*& resource) {
    const auto path =
        kube::builtin::custom_resource_definitions().path({}, resource->plural + "." + resource->group);
    const auto response = operation.client.send({.path = path}, operation.deadline);
    if (!response.ok() || !promises_ready_condition(kube::body_of(response), resource->version)) {
      resource = nullptr;
    }
  });
  return {resources.begin(), resources.end()};
}

}  // namespace

bool has_no_nodes(const Operation& operation) {
  try {
    const auto nodes = operation.client.list({.resource = kube::builtin::nodes(), .metadata_only = true},
                                             operation.deadline, {.enough = 1, .page_size = 1});
    return nodes.items.empty();
  } catch (const kube::ApiError&) {
    return false;
  }
}

void await_readiness(const Operation& operation, const Targets& targets,
                     const std::function<void(Target&)>& on_ready) {
  const bool pods_cannot_run =
      std::ranges::any_of(targets, [](const Target* each) { return is_workload(each->ref()); }) &&
      has_no_nodes(operation);
  const auto promising = resources_promising_ready(operation, targets);

  const auto verdicts =
      observe(operation, targets, {.fail_fast = true}, [&](std::size_t index, const Json* live) -> Verdict {
        if (live == nullptr) return {Verdict::State::pending, "it does not exist"};
        const auto& target = *targets[index];
        auto verdict = assess_readiness(target.ref(), *live, promising.contains(target.resource));
        if (verdict.state != Verdict::State::pending || !pods_cannot_run || !is_workload(target.ref())) {
          return verdict;
        }
        if (integer_at(*live, {"spec", "replicas"}) == 0) return {Verdict::State::done};
        return {Verdict::State::failed, std::string{no_node}};
      });
  for (std::size_t index = 0; on_ready && index < targets.size(); ++index) {
    if (verdicts[index].state == Verdict::State::done) on_ready(*targets[index]);
  }

  if (const auto failed = std::ranges::count(verdicts, Verdict::State::failed, &Verdict::state); failed > 0) {
    const auto failures = list_targets(targets, verdicts, Verdict::State::failed);
    const auto others = list_targets(targets, verdicts, Verdict::State::pending);
    throw Error{fmt::format("{} will not become ready:{}{}{}", count_of(failed, "object"), failures,
                            others.empty() ? "" : "\nnot ready yet:", others),
                contains(failures, no_node)
                    ? "do not wait on this cluster, or make one that has a node with --node"
                    : ""};
  }
  require_none_pending(operation, targets, verdicts, "to be ready");
}

}  // namespace slipway::apply
