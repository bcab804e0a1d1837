#pragma once

#include <memory>
#include <optional>

#include "slipway/function/deploy/deploy.hpp"

namespace slipway::function {

class Feeder;

/// The deploys of one watch. On a node of Slipway's, the pods run an image with a launcher, and a build that
/// differs only in the project's files and its program restarts just the process. Calls throw `Error`.
class EditLoop {
 public:
  explicit EditLoop(const Client& client);
  ~EditLoop();

  /// As `function::deploy`.
  DeployReport deploy(Project& project, const DeployOptions& options);
  /// Leaves the cluster as a plain deploy of the last build that served would have. Nothing if it is so
  /// already.
  std::optional<DeployReport> finish();

 private:
  struct Round {
    Project project;
    DeployPlan plan;
    Published published;
    DeployOptions options;
  };

  DeployReport deploy_in_place(Round& round);
  void return_to_served(const std::stop_token& stop);
  DeployReport deploy_plainly(Round& round) const;

  const Client& client_;
  /// Of what an image has beneath the project's files.
  std::string foundation_;
  Published with_launcher_;
  std::unique_ptr<Feeder> feeder_;
  /// What launchers may be running.
  std::optional<Round> unfinished_;
  bool needs_own_pods_ = false;
};

}  // namespace slipway::function
