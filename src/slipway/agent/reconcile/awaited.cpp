#include "slipway/agent/reconcile/awaited.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/agent/config/init_objects.hpp"
#include "slipway/base/parallel.hpp"
#include "slipway/base/text/text.hpp"

namespace slipway::agent {
namespace {

using enum apply::Verdict::State;

constexpr std::size_t reads_at_once = 8;

/// For an agent that may create CRDs but not read them. One whose names clash is never served.
apply::Verdict judge_by_discovery(const apply::Target& crd, const apply::Operation& operation) {
  for (const auto& defined : apply::resources_defined_by(parse_json(crd.body))) {
    kube::Discovery discovery;
    discovery.fetch_more(operation.client, defined.api_version(), operation.deadline);
    const auto* served = discovery.find(defined.api_version(), defined.kind);
    if (served == nullptr || served->plural != defined.plural) {
      return {pending, "it is not served: it is new, or its names clash with another's"};
    }
  }
  return {done};
}

}  // namespace

void Awaited::consider(apply::Target& target) {
  auto type = text_at(parse_json(target.body), {"metadata", "annotations", wait_annotation});
  if (type.empty() && !apply::is_crd(target.ref())) return;
  const auto same = std::ranges::find(targets_, target.ref(), &apply::Target::ref);
  if (same == targets_.end()) {
    targets_.push_back(&target);
    conditions_.push_back(std::move(type));
  } else if (auto& earlier = conditions_[same - targets_.begin()]; earlier.empty()) {
    earlier = std::move(type);
  }
}

apply::Verdict Awaited::judge(std::size_t index, const Json* live) const {
  if (live == nullptr) return {pending, "it does not exist"};
  const auto& ref = targets_[index]->ref();
  if (apply::is_crd(ref)) {
    if (auto names = apply::assess_names(*live); names.state != done) return names;
  }
  const auto& type = conditions_[index];
  return type.empty() ? apply::Verdict{done} : apply::assess_condition(ref, *live, type);
}

apply::Verdict Awaited::look_at(std::size_t index, const apply::Operation& operation) const {
  const auto& target = *targets_[index];
  try {
    const auto live = operation.client.get(*target.resource, target.ref().namespace_name, target.ref().name,
                                           operation.deadline);
    return judge(index, live ? &*live : nullptr);
  } catch (const kube::ApiError& error) {
    if (error.code() != 403 || !conditions_[index].empty()) throw;
  }
  return judge_by_discovery(target, operation);
}

std::optional<Awaited::Lack> Awaited::look(const apply::Operation& operation) const {
  std::vector<apply::Verdict> verdicts(targets_.size());
  parallel_for(targets_.size(), reads_at_once,
               [&](std::size_t index) { verdicts[index] = look_at(index, operation); });
  std::vector<std::string> missing;
  for (std::size_t index = 0; index < verdicts.size(); ++index) {
    if (verdicts[index].state == done) continue;
    missing.push_back(fmt::format("{} ({})", targets_[index]->ref().describe(), verdicts[index].message));
  }
  if (missing.empty()) return std::nullopt;
  return Lack{"waiting for " + join(missing, ", "),
              std::ranges::count(verdicts, failed, &apply::Verdict::state) > 0};
}

void Awaited::watch(const apply::Operation& operation) const {
  apply::observe(operation, targets_, {.fail_fast = true},
                 [this](std::size_t index, const Json* live) { return judge(index, live); });
}

}  // namespace slipway::agent
