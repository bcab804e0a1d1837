#pragma once

#include "slipway/agent/origin/kcp.hpp"
#include "slipway/agent/reconcile/lane.hpp"

namespace slipway::agent {

/// Follows the types that the targets name, and keeps a lane for each of their shards. Not thread-safe.
class WorkspaceLanes {
 public:
  /// `on_change` is called, on another thread, when `follow` should be called again. The references must
  /// outlive this object.
  WorkspaceLanes(Kcp& kcp, Workplace& workplace, Log log, std::function<void()> on_change);
  WorkspaceLanes(const WorkspaceLanes&) = delete;
  WorkspaceLanes& operator=(const WorkspaceLanes&) = delete;
  ~WorkspaceLanes();

  void follow(const std::vector<InitTarget>& targets);
  void wake();

 private:
  class TypeWatch;

  Kcp& kcp_;
  Workplace& workplace_;
  Log log_;
  std::function<void()> on_change_;
  /// Null for one that cannot be.
  std::map<TypeRef, std::unique_ptr<TypeWatch>> types_;
  /// By initializer and URL.
  std::map<std::pair<std::string, std::string>, Lane> lanes_;
};

}  // namespace slipway::agent
