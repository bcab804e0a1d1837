#pragma once

#include <memory>

#include "slipway/kube/client.hpp"

namespace slipway::function {

/// How far a workload is with its newest version.
struct RolloutState {
  bool is_done = false;
  /// Why waiting is of no use.
  std::string failure;
  /// What is still missing.
  std::string description;
  /// Gives the label selector of the new version's pods. Empty while that is not known.
  std::function<std::string(const Deadline&)> find_pods;
};

/// Watches a workload until `judge` finds it done, and returns it. A new pod that crashes twice, or that
/// cannot be pulled or started, ends the wait at once with an `Error` that has its reason and its log.
Json await_rollout(const std::shared_ptr<kube::Client>& client, const kube::Resource& resource,
                   const Json& workload, const std::function<RolloutState(const Json&)>& judge,
                   const Progress& progress, const Deadline& deadline);

}  // namespace slipway::function
