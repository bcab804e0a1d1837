#pragma once

#include "slipway/agent/reconcile/workspace_lanes.hpp"
#include "slipway/agent/scope.hpp"

namespace slipway::agent {

/// Does an agent's work for as long as it lives: it follows the configuration, and keeps the lanes that this
/// calls for.
class Engine {
 public:
  /// The references must outlive this object.
  Engine(Access& access, Metrics& metrics, Log log);

 private:
  void adjust(const std::stop_token& stop);
  controller::Follower::Listener listener();

  Access& access_;
  Log log_;
  Workplace workplace_;
  // What follows is only for the one worker.
  std::shared_ptr<const Configuration> configuration_;
  int failures_ = 0;
  std::optional<Lane> namespaces_;
  /// It outlives the lanes, whose watches add to it.
  controller::WorkQueue changes_;
  std::optional<WorkspaceLanes> workspaces_;

  std::jthread worker_;
  controller::Follower targets_;
  controller::Follower templates_;
};

}  // namespace slipway::agent
