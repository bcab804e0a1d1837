#include "slipway/apply/remove/remover.hpp"

#include <algorithm>
#include <set>

#include "slipway/apply/presence.hpp"
#include "slipway/apply/remove/namespace_sweep.hpp"
#include "slipway/apply/requests.hpp"
#include "slipway/apply/wait/observer.hpp"
#include "slipway/base/duration.hpp"
#include "slipway/base/hints.hpp"
#include "slipway/base/parallel.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/kube/object.hpp"

namespace slipway::apply {
namespace {

using namespace std::chrono_literals;

// Without a controller, a namespace whose content was held by a finalizer needs another sweep. A CRD may need
// a reminder.
constexpr auto time_between_helping = 10s;

Targets those_of(const Targets& targets, const std::function<bool(const kube::ObjectRef&)>& wanted) {
  Targets chosen;
  std::ranges::copy_if(targets, std::back_inserter(chosen),
                       [&](const Target* each) { return wanted(each->ref()); });
  return chosen;
}

Verdict assess_gone(const Json* live, const std::string& uid) {
  if (live == nullptr || (!uid.empty() && kube::uid_of(*live) != uid)) return {Verdict::State::done};
  const auto finalizers = strings_at(*live, {"metadata", "finalizers"});
  if (!finalizers.empty()) {
    return {Verdict::State::pending, "held by the finalizer " + join(finalizers, ", ")};
  }
  for (const auto* type :
       {"NamespaceFinalizersRemaining", "NamespaceContentRemaining", "NamespaceDeletionDiscoveryFailure"}) {
    if (const auto condition = kube::condition_of(*live, type); condition.is_true()) {
      return {Verdict::State::pending, condition.message};
    }
  }
  return {Verdict::State::pending, "it is still terminating"};
}

/// If the API server fails to delete a CRD's instances, as it does while their cache is still filling, it may
/// forget to try again for five minutes. Any change to the CRD reminds it. A user who may not make one just
/// waits.
void resume_cleanup(const Operation& operation, const Target& crd) {
  const auto found = operation.client.send({.path = crd.path()}, operation.deadline);
  if (!found.ok()) return;
  const auto live = kube::body_of(found);
  if (!is_one_of(kube::condition_of(live, "Terminating").reason,
                 {"InstanceDeletionFailed", "InstanceDeletionCheck"}))
    return;
  Json patch;
  set_at(patch, {"metadata", "uid"}, Json(kube::uid_of(live)));
  set_at(patch, {"metadata", "annotations", "slipway.dev/cleanup-resumed"},
         Json(format_timestamp(std::chrono::system_clock::now())));
  operation.client.send(kube::merge_patch(crd.path(), patch), operation.deadline);
}

}  // namespace

void Remover::remove(const Targets& targets, const Uids& uids) {
  std::set<Stage, std::greater<>> stages;
  for (const auto* target : targets) stages.insert(stage_of(target->ref()));
  for (const auto stage : stages) {
    const auto staged = those_of(targets, [&](const kube::ObjectRef& ref) { return stage_of(ref) == stage; });
    remove_stage(staged, uids);
    // Built-in kinds need nothing of the input to go, and a claim even waits for the workload that mounts it.
    if (stage == Stage::others) {
      await_gone([](const Target& target) { return contains(target.ref().group, "."); });
    }
    sweep_namespaces(staged);
  }
}

void Remover::await_all() {
  await_gone([](const Target&) { return true; });
}

void Remover::remove_stage(const Targets& targets, const Uids& uids) {
  auto presences = uids.empty() ? list_presence(operation_, targets) : std::vector<Presence>(targets.size());
  for_each_target(operation_, targets, [&](std::size_t index) {
    if (!uids.empty()) presences[index].uid = uids.at(targets[index]->ref());
    if (presences[index].state == Presence::State::absent) {
      targets[index]->change.action = Action::absent;
    } else {
      presences[index].uid = delete_one(*targets[index], presences[index].uid);
    }
  });
  for (std::size_t index = 0; index < targets.size() && wait_ && !operation_.options.dry_run; ++index) {
    if (targets[index]->change.action == action_) going_.emplace_back(targets[index], presences[index].uid);
  }
}

/// Returns the UID of what it deleted.
std::string Remover::delete_one(Target& target, std::string uid) const {
  if (uid.empty()) {
    const auto found = operation_.client.send({.path = target.path()}, operation_.deadline);
    if (found.ok()) uid = kube::uid_of(kube::body_of(found));
  }
  Json options = JsonObject{{"propagationPolicy", "Background"}};
  if (!uid.empty()) set_at(options, {"preconditions", "uid"}, Json(uid));
  if (operation_.options.force) set_at(options, {"gracePeriodSeconds"}, 0);
  if (operation_.options.dry_run) set_at(options, {"dryRun"}, JsonArray(1, "All"));

  const auto response =
      send_write(operation_, target, {.method = "DELETE", .path = target.path(), .body = to_json(options)});
  const bool replaced = response.status == 409 && contains(response.body, "Precondition failed");
  if (response.status == 404 || replaced) {
    target.change.action = Action::absent;
  } else {
    kube::body_of(response);
    target.change.action = action_;
  }
  return uid;
}

void Remover::await_gone(const std::function<bool(const Target&)>& wanted) {
  while (true) {
    Targets targets;
    std::vector<std::string> uids;
    for (const auto& [target, uid] : going_) {
      if (!wanted(*target)) continue;
      targets.push_back(target);
      uids.push_back(uid);
    }
    if (targets.empty()) return;

    const bool may_need_help = !those_of(targets, is_namespace).empty() || !those_of(targets, is_crd).empty();
    const Operation round{
        operation_.client, operation_.options,
        may_need_help ? operation_.deadline.at_most(time_between_helping) : operation_.deadline};
    const auto verdicts =
        observe(round, targets, {.metadata_only = true},
                [&](std::size_t index, const Json* live) { return assess_gone(live, uids[index]); });
    if (const auto failures = list_targets(targets, verdicts, Verdict::State::failed); !failures.empty()) {
      throw Error{"cannot tell whether these are gone:" + failures, hint_for(Cause::deletion_unobservable)};
    }
    if (operation_.deadline.expired()) require_none_pending(operation_, targets, verdicts, "to go");

    std::size_t index = 0;
    std::erase_if(going_, [&](const auto& entry) {
      return wanted(*entry.first) && verdicts[index++].state == Verdict::State::done;
    });
    if (!round.deadline.expired()) continue;
    sweep_namespaces(targets);
    for (const auto* crd : those_of(targets, is_crd)) resume_cleanup(operation_, *crd);
  }
}

void Remover::sweep_namespaces(const Targets& targets) const {
  const auto namespaces = those_of(targets, is_namespace);
  if (namespaces.empty() || operation_.options.dry_run) return;
  if (expects_namespace_controller(operation_.client, operation_.deadline)) return;
  const auto discovery = kube::Discovery::fetch(operation_.client, operation_.deadline);
  constexpr std::size_t at_once = 2;  // each sweep has many requests in flight itself
  parallel_for_each(namespaces, at_once, [&](const Target* each) {
    if (each->change.action == action_) {
      sweep_namespace(operation_.client, discovery, each->ref().name, operation_.deadline);
    }
  });
}

}  // namespace slipway::apply
