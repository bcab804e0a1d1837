#pragma once

#include <map>
#include <string>

#include "slipway/apply/plan.hpp"

namespace slipway::apply {

/// Deletes objects, last stage first.
class Remover {
 public:
  /// A target that is deleted gets `action`. With `wait`, custom resources must be gone before their
  /// controllers and definitions are deleted.
  Remover(const Operation& operation, Action action, bool wait)
      : operation_{operation}, action_{action}, wait_{wait} {}

  using Uids = std::map<kube::ObjectRef, std::string>;

  /// Each object's own failure goes into its target. Throws what ends the whole run. With `uids`, which has
  /// every target's, an object that has taken a target's name since is left alone.
  void remove(const Targets& targets, const Uids& uids = {});

  /// Waits until all that was deleted is gone, if waiting was asked for. Throws `TimedOut`.
  void await_all();

 private:
  void remove_stage(const Targets& targets, const Uids& uids);
  std::string delete_one(Target& target, std::string uid) const;
  void await_gone(const std::function<bool(const Target&)>& wanted);
  void sweep_namespaces(const Targets& targets) const;

  const Operation& operation_;
  Action action_;
  bool wait_;
  /// Deleted and not yet seen to be gone, in order, with the UID that each had.
  std::vector<std::pair<Target*, std::string>> going_;
};

}  // namespace slipway::apply
