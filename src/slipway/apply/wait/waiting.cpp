#include "slipway/apply/wait/waiting.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "slipway/apply/wait/observer.hpp"
#include "slipway/apply/wait/readiness_judge.hpp"
#include "slipway/base/hints.hpp"
#include "slipway/base/parallel.hpp"
#include "slipway/base/text/text.hpp"

namespace slipway::apply {
namespace {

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

/// What is only awaited may be yet to come, and a new kind may not have reached every API server. Any other
/// object has been there.
Verdict absence_of(const Target& target) {
  if (target.change.action == Action::pending || target.kind_is_new) {
    return {Verdict::State::pending, "it does not exist"};
  }
  return {Verdict::State::failed, "it was deleted before it was seen to be ready"};
}

class Wait {
 public:
  Wait(const Operation& operation, const Targets& targets) : operation_{operation}, targets_{targets} {}

  std::vector<Verdict> run() {
    std::vector<std::size_t> all(targets_.size());
    std::iota(all.begin(), all.end(), 0);
    if (await(all) && await(workloads_seen_long_ago())) return verdicts_;
    parallel_for_each(all, requests_in_flight, [this](std::size_t index) {
      verdicts_[index].message = judge_.explain(targets_[index]->ref(), verdicts_[index]);
    });
    return verdicts_;
  }

 private:
  /// Returns whether the targets at these positions became ready.
  bool await(const std::vector<std::size_t>& positions) {
    Targets some;
    some.reserve(positions.size());
    for (const auto index : positions) some.push_back(targets_[index]);
    const auto verdicts =
        observe(operation_, some, {.fail_fast = true}, [&](std::size_t at, const Json* live) {
          const auto& target = *some[at];
          last_seen_[positions[at]] = Clock::now();
          return live == nullptr ? absence_of(target)
                                 : judge_.judge(target.ref(), *live, promising_.contains(target.resource));
        });
    for (std::size_t at = 0; at < positions.size(); ++at) verdicts_[positions[at]] = verdicts[at];
    return std::ranges::all_of(verdicts,
                               [](const Verdict& each) { return each.state == Verdict::State::done; });
  }

  /// Their pods may have crashed while the others were awaited. A Job that is complete stays so.
  std::vector<std::size_t> workloads_seen_long_ago() const {
    constexpr auto long_ago = std::chrono::seconds{2};
    std::vector<std::size_t> positions;
    for (std::size_t index = 0; index < targets_.size(); ++index) {
      const auto& ref = targets_[index]->ref();
      if (is_workload(ref) && ref.kind != "Job" && Clock::now() - last_seen_[index] > long_ago) {
        positions.push_back(index);
      }
    }
    return positions;
  }

  const Operation& operation_;
  const Targets& targets_;
  std::set<const kube::Resource*> promising_ = resources_promising_ready(operation_, targets_);
  ReadinessJudge judge_{operation_.client, operation_.deadline};
  std::vector<Verdict> verdicts_ = std::vector<Verdict>(targets_.size());
  std::vector<Clock::time_point> last_seen_ = std::vector<Clock::time_point>(targets_.size());
};

}  // namespace

void await_readiness(const Operation& operation, const Targets& targets,
                     const std::function<void(Target&)>& on_ready) {
  const auto verdicts = Wait{operation, targets}.run();
  for (std::size_t index = 0; on_ready && index < targets.size(); ++index) {
    if (verdicts[index].state == Verdict::State::done) on_ready(*targets[index]);
  }

  if (const auto failed = std::ranges::count(verdicts, Verdict::State::failed, &Verdict::state); failed > 0) {
    const auto failures = list_targets(targets, verdicts, Verdict::State::failed);
    const auto others = list_targets(targets, verdicts, Verdict::State::pending);
    throw Error{fmt::format("{} will not become ready:{}{}{}", count_of(failed, "object"), failures,
                            others.empty() ? "" : "\nnot ready yet:", others),
                contains(failures, ReadinessJudge::no_node) ? hint_for(Cause::wait_needs_node) : ""};
  }
  require_none_pending(operation, targets, verdicts, "to be ready");
}

}  // namespace slipway::apply
