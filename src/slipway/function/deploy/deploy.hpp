#pragma once

#include "slipway/function/deploy/client.hpp"
#include "slipway/function/deploy/publish.hpp"

namespace slipway::function {

struct DeployOptions {
  PublishOptions publish;
  /// For a project that names none.
  std::string default_namespace = "default";
  /// Only this moves a function that is deployed to another deployer.
  std::string deployer;
  /// For a new function whose project names none. Without it: knative where it is served, else raw.
  std::string default_deployer;
  /// For the pods to become ready. Building and pushing have no limit.
  Duration timeout = std::chrono::seconds{120};
  std::stop_token stop;
};

struct DeployReport {
  Outcome outcome;
  FunctionRef ref;
  std::string deployer;
  std::string image;
};

/// Checks, builds, pushes and deploys a project, and then saves its edits and where it is: in func.yaml, or
/// after a deploy to a node of Slipway's for that node alone. Throws `Error`.
DeployReport deploy(const Client& client, Project& project, const DeployOptions& options);

/// The objects that `deploy` would write first. Neither the cluster nor func.yaml is changed, and the client
/// need have no cluster.
std::vector<Json> dry_run(const Client& client, Project project, const DeployOptions& options);

// The steps of `deploy`, with `publish` between them.

/// All that is settled before the image is.
struct DeployPlan {
  ClusterFeatures cluster;
  Release release;
  std::string deployer;
  PublishOptions publishing;
};

DeployPlan make_plan(const Client& client, const Project& project, const DeployOptions& options);
DeployReport roll_out(const Client& client, Project& project, DeployPlan plan, const Published& published,
                      const DeployOptions& options);

}  // namespace slipway::function
